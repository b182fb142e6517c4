/** Finds the name that somebody probably meant. */

const plain = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 1; i <= a.length; i++) {
    const next = [i];
    for (let j = 1; j <= b.length; j++) {
      const replaced = (row[j - 1] ?? 0) + (a[i - 1] === b[j - 1] ? 0 : 1);
      next.push(Math.min(replaced, (row[j] ?? 0) + 1, (next[j - 1] ?? 0) + 1));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

/** A question if one of `names` is close to `given`, and otherwise the list of them. */
export function suggest(given: string, names: readonly string[]): string {
  const [best] = names
    .map((name) => ({ name, distance: editDistance(plain(given).slice(0, 64), plain(name)) }))
    .filter(({ distance }) => distance <= (given.length > 3 ? 2 : 1))
    .sort((a, b) => a.distance - b.distance);
  return best ? `Did you mean "${best.name}"?` : `Use one of: ${names.join(', ')}.`;
}
