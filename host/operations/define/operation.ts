/** An operation is defined once. The library, HTTP API, command line and dashboard are views of it. */

import { isGeneratorObject } from 'node:util/types';
import type { z } from 'zod';
import { FEATURES } from '../../../actors/features/composition.ts';
import type { Sliced } from '../../../actors/kernel/slices.ts';
import type { Core } from '../../engine/core.ts';
import { checkInput } from '../../kernel/check-input.ts';
import { PinholdError } from '../../kernel/errors.ts';
import { inSlices } from '../../kernel/slices.ts';
import type { OperatorCommand } from './command.ts';
import type { Route } from './route.ts';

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
  /** One that may read much is a generator, and is run in slices. */
  run(
    context: Context,
    input: z.output<Schema>,
  ): NoInfer<Output> | Promise<NoInfer<Output>> | Sliced<NoInfer<Output>>;
}

export interface Operation<
  Schema extends z.ZodObject = z.ZodObject,
  Output = unknown,
  Context = Core,
> extends Route,
    Pick<Definition<Schema, Output, Context>, 'summary' | 'input' | 'output' | 'commands'> {
  /** Takes unchecked input. Rejects with a `PinholdError` when refused. */
  call(context: Context, input: unknown): Promise<Output>;
}

export function operation<Schema extends z.ZodObject, Output, Context = Core>({
  route,
  status = 200,
  run,
  ...rest
}: Definition<Schema, Output, Context>): Operation<Schema, Output, Context> {
  const [method, path] = route.split(' ') as [Route['method'], string];
  return {
    ...rest,
    method,
    path,
    status,
    async call(context, given) {
      const result = run(context, checkInput(rest.input, given) as z.output<Schema>);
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

export function orNotFound<Row>(row: Row | undefined, message: string): Row {
  if (row) return row;
  throw new PinholdError('not_found', message);
}
