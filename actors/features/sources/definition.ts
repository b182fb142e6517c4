/** What an operator says of a place where work is assigned to an agent. */

import { z } from 'zod';
import { nameSchema } from '../../core/conversation/accept.ts';
import { canonical, jsonSchema } from '../../kernel/json.ts';

/** Of a source, or of a connection. */
export const shortNameSchema = z
  .string()
  .regex(/^[A-Za-z0-9_-]{1,32}$/, { error: 'must be 1 to 32 letters, digits, "_" or "-"' });

const pointer = z
  .string()
  .max(256)
  .regex(/^(\/.*)?$/s, { error: 'must be a JSON Pointer such as "/id"' });

const read = {
  /** By the server's own name for it. */
  tool: z.string().min(1).max(128),
  args: z.record(z.string(), jsonSchema).default({}),
};

const expected = z.union([nameSchema, z.int()], {
  error: 'must be the name or number that the server gives',
});

const querySchema = z.strictObject({
  ...read,
  /** Where the list is in the result. Empty if the result is the list. */
  items: pointer,
  /** Where each of these is in an item. */
  fields: z.strictObject({
    id: pointer,
    title: pointer,
    requester: pointer,
    /** If given, an item counts only where this is, or lists, the account. */
    assignee: pointer.optional(),
    body: pointer.optional(),
    url: pointer.optional(),
    due: pointer.optional(),
  }),
  /** No default: a first page that was taken for the whole list would cancel the work on the rest. */
  paging: z.union(
    [z.literal('none'), z.strictObject({ arg: z.string().min(1), next: pointer.optional() })],
    { error: 'must be "none", {arg, next} for a cursor, or {arg} for page numbers' },
  ),
  /** Where the result says how many items there are in all. */
  total: pointer.optional(),
});

export const definitionSchema = z.strictObject({
  connection: shortNameSchema,
  account: expected,
  tenant: expected,
  /** The read that says who the connection is signed in as, and where its result says so. */
  verify: z.strictObject({ ...read, account: pointer, tenant: pointer }),
  queries: z.array(querySchema).min(1).max(20),
  /** From a requester's name at the source to the person here. Nobody else can assign work. */
  identities: z
    .record(nameSchema, nameSchema)
    .refine((all) => Object.keys(all).length > 0, { error: 'must map at least one requester' }),
  /** Where the work is done and reported. A new one is open to the mapped people and `audience`. */
  delivery: z.strictObject({
    conversation: nameSchema,
    audience: z.array(nameSchema).default([]),
    connector: z.string().min(1).optional(),
  }),
  everyMinutes: z.number().min(1).max(10_080).default(15),
  /** Open commitments from this source, so that it cannot crowd out people's own requests. */
  capacity: z.int().min(1).max(10_000).default(20),
});

export type Definition = z.output<typeof definitionSchema>;
export type Query = z.output<typeof querySchema>;

/** Names at a source are matched without regard to case or surrounding space. */
export function isSameName(one: string | number, other: string | number): boolean {
  const plain = (name: string | number): string => String(name).normalize().trim().toLowerCase();
  return plain(one) === plain(other);
}

export function personFor({ identities }: Definition, requester: string): string | undefined {
  return Object.entries(identities).find(([name]) => isSameName(name, requester))?.[1];
}

/** Whether both would open the same work for the same people, so that a preview of one holds for the other. */
export function isSameWork(one: Definition, other: Definition): boolean {
  const { everyMinutes, capacity } = one;
  return canonical(one) === canonical({ ...other, everyMinutes, capacity });
}
