/** Fills in `${NAME}` from the environment, so that a config file need hold no secret. */

import type { Path, Problem } from '../../host/kernel/input-problems.ts';

export type Env = Record<string, string | undefined>;

const REFERENCE = /\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/**
 * Works on parsed values, so a variable cannot add settings. A setting left empty counts as absent,
 * as does one that `isUnused`.
 */
export function fillReferences(
  document: unknown,
  env: Env,
  isUnused: (path: Path, value: unknown) => boolean,
): { value: unknown; problems: Problem[] } {
  const problems: Problem[] = [];

  const fillText = (text: string, path: Path): string =>
    text.replace(REFERENCE, (whole, escaped: string, name: string, fallback?: string) => {
      if (escaped) return whole.slice(1);
      const value = (Object.hasOwn(env, name) && env[name]) || fallback;
      if (value !== undefined) return value;

      const message = `needs the environment variable ${name}. Set it, or write $${whole} for the text itself.`;
      problems.push({ path, message });
      return whole;
    });

  function fill(value: unknown, path: Path): unknown {
    if (typeof value === 'string') return fillText(value, path);
    if (Array.isArray(value)) return value.map((item, index) => fill(item, [...path, index]));
    if (typeof value !== 'object' || value === null) return value;

    // A check's arguments and value are data, in which null means something.
    const keepsNull = path.includes('checks');
    return Object.fromEntries(
      Object.entries(value)
        .filter(([key, field]) => (field !== null || keepsNull) && !isUnused([...path, key], field))
        .map(([key, field]) => [key, fill(field, [...path, key])]),
    );
  }

  return { value: fill(document, []), problems };
}
