/** Reads a tool call as the model meant it, where the tool's schema leaves only one reading. */

import type { ToolSpec } from '../../../actors/core/protocols/model.ts';
import { isRecord, jsonIn } from '../../../actors/kernel/json.ts';
import { recordsIn, unfenced } from './loose-json.ts';

type Schema = Record<string, unknown>;

/** Deeper than this, arguments are passed on as they came. */
const DEPTH = 16;

function branchesOf(schema: Schema): Schema[] {
  const branches = recordsIn(schema.anyOf ?? schema.oneOf);
  return branches.length > 0 ? branches.flatMap(branchesOf) : [schema];
}

function fits(value: unknown, { type }: Schema): boolean {
  const actual = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  const types = [type ?? actual].flat();
  return types.includes(actual) || (types.includes('integer') && Number.isInteger(value));
}

/** Digits past what a number can hold stay text, to be refused rather than rounded. */
function decoded(text: string): unknown {
  const value = jsonIn(unfenced(text).replace(/^(True|False)$/, (word) => word.toLowerCase()));
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER ? text : value;
}

function repaired(given: unknown, schemas: Schema[], depth: number): unknown {
  const branches = schemas.flatMap(branchesOf);
  const isAllowed = (value: unknown): boolean => branches.some((branch) => fits(value, branch));
  const read = typeof given === 'string' && !isAllowed(given) ? decoded(given) : given;
  // A list of one object often comes as that object.
  const value = isRecord(read) && !isAllowed(read) ? [read] : read;
  if (value === undefined || !isAllowed(value) || depth > DEPTH) return given;

  const fitting = branches.filter((branch) => fits(value, branch));
  if (Array.isArray(value)) {
    const items = fitting.map((branch) => (isRecord(branch.items) ? branch.items : {}));
    return value.map((item) => repaired(item, items, depth + 1));
  }
  if (!isRecord(value)) return value;

  const fields = Object.entries(value).flatMap(([key, field]) => {
    const own = recordsIn(fitting.map(({ properties }) => isRecord(properties) && properties[key]));
    const isRequired = fitting.some(({ required }) => [required].flat().includes(key));
    const takesNull = own.flatMap(branchesOf).some((branch) => fits(null, branch));
    // Many models write null for an optional argument that they mean to leave out.
    const isLeftOut = field === null && own.length > 0 && !isRequired && !takesNull;
    return isLeftOut ? [] : [[key, repaired(field, own, depth + 1)]];
  });
  return Object.fromEntries(fields);
}

/** Also under the name that a chat template gave it, as in `functions.look` or `look<|channel|>…`. */
export function toolNamed(tools: readonly ToolSpec[], given: string): ToolSpec | undefined {
  const bare = given
    .replace(/^(functions|default_api)\.|<\|.*$/gs, '')
    .trim()
    .toLowerCase();
  const alike = tools.filter(({ name }) => name.toLowerCase() === bare);
  return tools.find(({ name }) => name === given) ?? (alike.length === 1 ? alike[0] : undefined);
}

export function takes(tool: ToolSpec | undefined, argument: string): boolean {
  return Object.hasOwn(tool?.parameters.properties ?? {}, argument);
}

/** Input that is no JSON object stays the string it came as, for the host to send back. */
export function readCall(
  tools: readonly ToolSpec[],
  name: string,
  input: string,
): { name: string; args: unknown } {
  const tool = toolNamed(tools, name);
  const once = input.trim() === '' ? {} : jsonIn(unfenced(input));
  const whole = typeof once === 'string' ? jsonIn(once) : once;
  // Some servers leave the whole call where its arguments should be.
  const isWrapped = isRecord(whole) && whole.name === name && isRecord(whole.arguments);
  const args = isWrapped && !takes(tool, 'arguments') ? whole.arguments : whole;
  return {
    name: tool?.name ?? name,
    args: isRecord(args) ? repaired(args, [tool?.parameters ?? {}], 0) : input,
  };
}
