/** What the tables of rules look for in a request. */

import { isObject } from '../wire.ts';

export const TOOL_NAME = /^[A-Za-z0-9_-]{1,64}$/;

/** The first message that `complain` gives for an item. */
export const first = (items, complain) => items.map(complain).find(Boolean);

export const repeated = (values) => values.find((value, index) => values.indexOf(value) < index);

export const callsIn = (messages) => messages.flatMap(({ toolCalls = [] }) => toolCalls);

/** A call whose result is not among the results straight after it. */
export function unansweredCall(messages) {
  return first(messages, ({ toolCalls = [] }, at) => {
    const later = messages.slice(at + 1);
    const end = later.findIndex(({ role }) => role !== 'tool');
    const results = end === -1 ? later : later.slice(0, end);
    return toolCalls.find(({ id }) => !results.some(({ callId }) => callId === id));
  });
}

/** A result that answers no call of the message before it. */
export function strayResult(messages) {
  return messages.find(({ role, callId }, at) => {
    if (role !== 'tool') return false;
    const asked = messages.slice(0, at).findLast((message) => message.role !== 'tool');
    return !asked?.toolCalls?.some(({ id }) => id === callId);
  });
}

/** A schema and every schema inside it, each as `[schema, path]`. */
function schemasIn(schema, path) {
  if (!isObject(schema)) return [];
  const named = ['properties', '$defs', 'definitions'].flatMap((key) =>
    Object.entries(schema[key] ?? {}).map(([name, inner]) => [inner, `${key}[${name}]`]),
  );
  const listed = [
    'items',
    'prefixItems',
    'additionalProperties',
    'anyOf',
    'oneOf',
    'allOf',
  ].flatMap((key) => [schema[key]].flat().map((inner) => [inner, key]));
  return [
    [schema, path],
    ...[...named, ...listed].flatMap(([inner, step]) => schemasIn(inner, `${path}.${step}`)),
  ];
}

/** A rule's `broken` that puts every schema in every tool's `parameters` to `complain`. */
export const inAnySchema =
  (complain) =>
  ({ tools }) =>
    first(tools, (tool, index) =>
      first(schemasIn(tool.parameters, 'parameters'), ([schema, path]) =>
        complain(schema, { path, index, name: tool.name }),
      ),
    );
