/**
 * The same as `{ ...base, ...more }`, for what every step does. Where such a literal adds fields, V8
 * gives each result a hidden class of its own: a microsecond or two a field, and slower reads after.
 */
export function extended<Base extends object, More extends object>(
  base: Base,
  more: More,
): Base & More {
  return Object.assign({}, base, more);
}
