/** Turns a command's arguments and flags into its operation's input. */

import { Argument, Option } from 'commander';
import { z } from 'zod';
import type {
  Fields,
  OperatorCommand,
  Parameter,
} from '../../../host/operations/define/command.ts';
import type { Operation } from '../../../host/operations/define/operation.ts';
import { describeInput } from '../../api/input.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { anyCase, numeric } from '../../config/schema.ts';

const ATTRIBUTION: Record<string, z.ZodType> = {
  by: z.string().trim().min(1).optional(),
  reason: z.string().trim().min(1).default('Decided at the command line.'),
};

interface Declared extends Parameter {
  syntax: string;
  isFlag: boolean;
  name: string;
  field: string;
}

export function parametersOf({ takes = {} }: OperatorCommand): Declared[] {
  return Object.entries(takes).map(([syntax, given]) => {
    const isFlag = syntax.startsWith('-');
    const name = isFlag ? new Option(syntax).attributeName() : new Argument(syntax).name();
    return {
      syntax,
      isFlag,
      name,
      field: name,
      ...(typeof given === 'string' ? { help: given } : given),
    };
  });
}

/** Numbers and choices are read here, and so are a list's filters. Other text is left to the host. */
function readerOf({ input, method }: Operation, { field, schema: own }: Declared): z.ZodType {
  const schema = own ?? input.shape[field];
  if (!schema) return z.unknown();
  const { type, enum: choices } = describeInput(schema);
  if (type === 'number' || type === 'integer') return numeric(schema);
  if (choices) return anyCase(schema);
  return own || method === 'GET' ? schema : z.unknown();
}

export function inputOf(
  operation: Operation,
  command: OperatorCommand,
  flags: RawFlags,
  args: unknown[],
): Fields {
  const parameters = parametersOf(command);
  const readers = parameters
    .filter(({ isFlag }) => isFlag)
    .map((flag) => [flag.name, ATTRIBUTION[flag.name] ?? readerOf(operation, flag).optional()]);
  const checked = checkFlags(z.object(Object.fromEntries(readers)), flags);

  const typed: Fields = {};
  for (const { isFlag, name, field } of parameters) {
    const value = isFlag ? checked[name] : args.shift();
    const isChoice = !isFlag && operation.input.shape[field] instanceof z.ZodEnum;
    if (value !== undefined) typed[field] = isChoice ? String(value).trim().toLowerCase() : value;
  }
  return command.input?.(typed) ?? typed;
}
