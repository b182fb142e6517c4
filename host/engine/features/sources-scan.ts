/** Reads a source: first who the connection is signed in as, then every page of every query. */

import {
  type Definition,
  isSameName,
  type Query,
} from '../../../actors/features/sources/definition.ts';
import type { Item, Scan } from '../../../actors/features/sources/protocol.ts';
import { atPointer, type Json } from '../../../actors/kernel/json.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { clip, count, headline, wellFormed } from '../../../actors/kernel/text.ts';
import { messageOf } from '../../kernel/errors.ts';

/** Past either of these a scan stops, and is partial. */
const PAGES_PER_QUERY = 100;
const ITEMS_PER_SCAN = 2_000;
const BODY_CHARACTERS = 16_000;

/** Gives the whole result of a read-only tool, or throws. */
export type Read = (tool: string, args: Record<string, Json>) => Promise<Json>;

/** The connection is at fault, and no part of the source's definition is. */
export class Unanswered extends Error {}

function textAt(root: Json, pointer: string | undefined): string {
  const found = pointer === undefined ? undefined : atPointer(root, pointer);
  return typeof found === 'string' || typeof found === 'number'
    ? wellFormed(String(found).trim())
    : '';
}

/** Names the fields and none of their values, since a problem is stored and shown in health. */
function shapeOf(value: Json): string {
  if (Array.isArray(value)) return 'It is a list.';
  if (typeof value !== 'object' || value === null) return 'It has no fields.';
  return `It has: ${headline(Object.keys(value).join(', '))}.`;
}

async function verify(definition: Definition, read: Read): Promise<void> {
  const { verify: asked } = definition;
  const result = await read(asked.tool, asked.args);
  for (const field of ['account', 'tenant'] as const) {
    const found = textAt(result, asked[field]);
    if (found === '')
      throw new Error(`The result has no ${field} at "${asked[field]}". ${shapeOf(result)}`);
    if (isSameName(found, definition[field])) continue;
    throw new Error(
      `The ${field} is "${headline(found, 80)}", not "${definition[field]}". Check the connection's credentials.`,
    );
  }
}

function isAssignedTo(account: string | number, raw: Json, pointer: string | undefined): boolean {
  if (pointer === undefined) return true;
  const names = (value: Json | undefined): boolean =>
    typeof value === 'object' && value !== null
      ? Object.values(value).some(names)
      : (typeof value === 'string' || typeof value === 'number') && isSameName(value, account);
  return names(atPointer(raw, pointer));
}

function itemOf(raw: Json, { fields }: Query): Item | { problem: string } {
  const [id, title] = [textAt(raw, fields.id), textAt(raw, fields.title)];
  if (id === '' || id.length > LIMITS.idCharacters)
    return { problem: `An item has no usable id at "${fields.id}". ${shapeOf(raw)}` };
  if (title === '')
    return { problem: `An item has no title at "${fields.title}". ${shapeOf(raw)}` };
  return {
    id,
    title: headline(title, LIMITS.statementCharacters),
    requester: headline(textAt(raw, fields.requester), LIMITS.idCharacters),
    body: clip(textAt(raw, fields.body), BODY_CHARACTERS),
    url: headline(textAt(raw, fields.url), 2_000),
    due: headline(textAt(raw, fields.due)),
  };
}

/** Yields each raw item, and throws as soon as it cannot tell that it will have yielded them all. */
async function* itemsOf(query: Query, read: Read): AsyncGenerator<Json> {
  const { tool, paging } = query;
  const ids = new Set<string>();
  let { args } = query;

  for (let page = 1; page <= PAGES_PER_QUERY; page++) {
    const result = await read(tool, args);
    const list = atPointer(result, query.items);
    if (!Array.isArray(list))
      throw new Error(`The result has no list at "${query.items}". ${shapeOf(result)}`);

    const before = ids.size;
    for (const raw of list) {
      ids.add(textAt(raw, query.fields.id));
      yield raw;
    }

    const next = nextPage(query, args, result, list.length);
    if (paging === 'none' || next === undefined) {
      const total = textAt(result, query.total);
      if (query.total === undefined || (total !== '' && ids.size >= Number(total))) return;
      throw new Error(
        `It gave ${count(ids.size, 'item')}, and its total is ${headline(total, 20) || 'missing'}.`,
      );
    }
    if (next === args[paging.arg] || (list.length > 0 && ids.size === before))
      throw new Error(
        `It gave the same page twice. Check that "${paging.arg}" is its paging argument.`,
      );
    args = { ...args, [paging.arg]: next };
  }
  throw new Error(`It has more than ${PAGES_PER_QUERY} pages. Narrow the query.`);
}

function nextPage(
  { paging }: Query,
  args: Query['args'],
  result: Json,
  items: number,
): Json | undefined {
  if (paging === 'none') return undefined;
  if (paging.next === undefined) return items > 0 ? Number(args[paging.arg] ?? 1) + 1 : undefined;
  const cursor = atPointer(result, paging.next);
  return cursor === null || cursor === '' || cursor === false ? undefined : cursor;
}

/** Never rejects: whatever goes wrong is in the coverage. */
export async function scan(
  definition: Definition,
  read: Read,
  pace?: () => Promise<void>,
): Promise<Scan> {
  const problemAt = (place: string, error: unknown): string =>
    `${error instanceof Unanswered ? '' : `${place}: `}${headline(messageOf(error), 1_000)}`;
  try {
    await verify(definition, read);
  } catch (error) {
    return { coverage: 'none', problems: [problemAt('verify', error)], items: [] };
  }

  const items = new Map<string, Item>();
  const problems = new Map<number, string>();
  for (const [index, query] of definition.queries.entries()) {
    const note = (error: unknown): void => {
      if (!problems.has(index)) problems.set(index, problemAt(`queries.${index}`, error));
    };
    try {
      for await (const raw of itemsOf(query, read)) {
        await pace?.();
        const item = itemOf(raw, query);
        if ('problem' in item) note(item.problem);
        else if (
          isAssignedTo(definition.account, raw, query.fields.assignee) &&
          !items.has(item.id)
        ) {
          if (items.size === ITEMS_PER_SCAN)
            throw new Error(`There are more than ${ITEMS_PER_SCAN} items. Narrow the query.`);
          items.set(item.id, item);
        }
      }
    } catch (error) {
      note(error);
    }
  }
  const coverage = problems.size === 0 ? 'complete' : 'partial';
  return { coverage, problems: [...new Set(problems.values())], items: [...items.values()] };
}
