/** Where an operation lives in the HTTP API, and how to call it. The dashboard bundles this file. */

/**
 * How to tell whose work a request touches: by its `agent` field, or by the owner of the commitment
 * or receipt that it names. `host` routes name nobody's, and `operator` routes take no named token.
 */
export type Rights = 'agent' | 'commitment' | 'receipt' | 'host' | 'operator';

export interface Route {
  /** Only `GET` changes nothing. It takes its fields in the query, and the others in a JSON body. */
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  /** Each `{name}` is a field of the operation's input. */
  path: string;
  rights: Rights;
  status: 200 | 201 | 202;
}

export const PATH_FIELD = /\{(\w+)\}/g;

export function pathFields({ path }: Pick<Route, 'path'>): string[] {
  return [...path.matchAll(PATH_FIELD)].map(([, name]) => name as string);
}

/** Puts each field of the input in the path, the query or the body. */
export function requestFor(
  route: Pick<Route, 'method' | 'path'>,
  input: Record<string, unknown>,
): { path: string; body?: string } {
  const path = route.path.replace(PATH_FIELD, (_, name) => encodeURIComponent(String(input[name])));
  const inPath = pathFields(route);
  const rest = Object.entries(input).filter(
    ([name, value]) => value !== undefined && !inPath.includes(name),
  );
  if (route.method !== 'GET') return { path, body: JSON.stringify(Object.fromEntries(rest)) };

  const query = rest.map(([name, value]): [string, string] => [name, String(value)]);
  return { path: `${path}?${new URLSearchParams(query)}` };
}

export interface Page<T> {
  items: T[];
  /** Pass it as `after` for the next page. `null` on the last. */
  next: string | null;
}

export async function allOf<T>(list: (after?: string) => Promise<Page<T>>): Promise<T[]> {
  const items: T[] = [];
  let after: string | undefined;
  do {
    const page = await list(after);
    items.push(...page.items);
    after = page.next ?? undefined;
  } while (after !== undefined);
  return items;
}
