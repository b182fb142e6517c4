/** An operation is defined once. The library, HTTP API, command line and dashboard are views of it. */

import { isGeneratorObject } from 'node:util/types';
import type { z } from 'zod';
import { FEATURES } from '../../../actors/features/composition.ts';
import { extended } from '../../../actors/kernel/extended.ts';
import type { Sliced } from '../../../actors/kernel/slices.ts';
import type { Core } from '../../engine/core.ts';
import { checkInput } from '../../kernel/check-input.ts';
import { PinholdError } from '../../kernel/errors.ts';
import { inSlices } from '../../kernel/slices.ts';
import type { Fields, OperatorCommand } from './command.ts';
import type { Route } from './route.ts';

/** Lets an operation that waits carry on at another host of a cluster, where it is run again. */
export interface Progress {
  /** Aborts when its agent is about to move. */
  signal?: AbortSignal;
  /** For its one change before it waits. A later run gets the first run's result, and skips the work. */
  once<T>(work: () => Promise<T>): Promise<T>;
}

const IN_ONE_RUN: Progress = { once: (work) => work() };

interface Definition<Schema extends z.ZodObject, Output, Context> {
  summary: string;
  route: `${Route['method']} /api/${string}`;
  /** Default 200. */
  status?: Route['status'];
  rights: Route['rights'];
  input: Schema;
  output: z.ZodType<Output>;
  /** By the words after `pinhold`. Help lists them in the order of the table. */
  commands?: Record<string, OperatorCommand<NoInfer<Output>>>;
  /** Whether a second run with the same input does no harm. Default: only for a `GET`. */
  isRepeatable?: boolean;
  /** For one that spans agents: makes one answer from those of a cluster's shards. */
  merge?(answers: NoInfer<Output>[], input: z.output<Schema>): NoInfer<Output>;
  /** One that may read much is a generator, and is run in slices. */
  run(
    context: Context,
    input: z.output<Schema>,
    progress: Progress,
  ): NoInfer<Output> | Promise<NoInfer<Output>> | Sliced<NoInfer<Output>>;
}

export interface Operation<
  Schema extends z.ZodObject = z.ZodObject,
  Output = unknown,
  Context = Core,
> extends Route,
    Pick<
      Definition<Schema, Output, Context>,
      'summary' | 'input' | 'output' | 'commands' | 'merge'
    > {
  isRepeatable: boolean;
  /** Takes unchecked input. Rejects with a `PinholdError` when refused. */
  call(context: Context, input: unknown, progress?: Progress): Promise<Output>;
}

export function operation<Schema extends z.ZodObject, Output, Context = Core>({
  route,
  status = 200,
  run,
  ...rest
}: Definition<Schema, Output, Context>): Operation<Schema, Output, Context> {
  const [method, path] = route.split(' ') as [Route['method'], string];
  return {
    isRepeatable: method === 'GET',
    ...rest,
    method,
    path,
    status,
    async call(context, given, progress = IN_ONE_RUN) {
      const result = run(context, checkInput(rest.input, given) as z.output<Schema>, progress);
      if (!isGeneratorObject(result)) return result as Output;
      return inSlices((context as Core).clock, result as Sliced<Output>);
    },
  };
}

/** A host that is built without the feature has none of these. Their types stay. */
export function ofFeature<Group extends object>(feature: string, group: Group): Group {
  return feature in FEATURES ? group : ({} as Group);
}

/** The schemas that are components of the OpenAPI document, with their names there. */
export const NAMED: Map<z.ZodType, string> = new Map();

export function named<Schema extends z.ZodType>(id: string, schema: Schema): Schema {
  NAMED.set(schema, id);
  return schema;
}

/** An item of an answer. Each field of its schema is in `own`, or else is the row's of that name. */
export function shaped<Schema extends z.ZodObject, Own extends Partial<z.output<Schema>>>(
  schema: Schema,
  row: NoInfer<Omit<z.output<Schema>, keyof Own>>,
  own: Own = {} as Own,
): z.output<Schema> {
  const all: Fields = extended(row, own);
  const names = Object.keys(schema.shape).filter((name) => all[name] !== undefined);
  return Object.fromEntries(names.map((name) => [name, all[name]])) as z.output<Schema>;
}

export function orNotFound<Row>(row: Row | undefined, message: string): Row {
  if (row) return row;
  throw new PinholdError('not_found', message);
}
