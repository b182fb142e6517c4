/** Where an operation lives, and who may call it. */

/**
 * How to tell whose work a request touches: by its `agent` field, or by the owner of the commitment
 * or receipt that it names. `host` routes name nobody's, and `operator` routes take no named token.
 */
export type Scope = 'agent' | 'commitment' | 'receipt' | 'host' | 'operator';

export interface Route {
  /** Only `GET` changes nothing. It takes its fields in the query, and the others in a JSON body. */
  method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  /** Each `{name}` is a field of the operation's input. */
  path: string;
  scope: Scope;
  status: 200 | 201 | 202;
}

export function route(
  method: Route['method'],
  path: string,
  scope: Scope,
  status: Route['status'] = 200,
): Route {
  return { method, path, scope, status };
}
