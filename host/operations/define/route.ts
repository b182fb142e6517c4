/** Where an operation lives in the HTTP API, and who may call it. */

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

export function pathFields({ path }: Route): string[] {
  return [...path.matchAll(PATH_FIELD)].map(([, name]) => name as string);
}
