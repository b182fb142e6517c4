/** How an operation is typed at the command line. */

import { z } from 'zod';
import { type Json, jsonIn } from '../../../actors/kernel/json.ts';

export type Fields = Record<string, unknown>;

export interface Parameter {
  help: string;
  /** The field of the input that it fills. Default: its own name, in camel case. */
  field?: string;
  /** Reads a flag's value, in place of that field's schema. */
  schema?: z.ZodType;
  repeats?: true;
}

/** Arguments and flags, as in `<id>` and `--due <due>`. Text alone is the help. */
export type CommandParameters = Record<string, string | Parameter>;

export interface OperatorCommand<Output = unknown> {
  help: string;
  takes?: CommandParameters;
  /** Makes the input, where that is more than what was typed. */
  input?(typed: Fields): Fields;
  /** Whether it sets work going, which takes a running host. */
  startsWork?: boolean;
  /** The answer in a line. Without it, the command line shows the answer by its schema. */
  says?(output: Output): string;
}

/** For a flag that turns its field off. */
export const negated: z.ZodType<boolean> = z.boolean().transform((isGiven) => !isGiven);

/** Text that is not JSON is taken as it stands. */
export function jsonOrText(text: string): Json {
  const value = jsonIn(text) as Json | undefined;
  return value === undefined ? text : value;
}

export const BY_AND_REASON: CommandParameters = {
  '--by <name>': 'who decides, for the history (default: operator)',
  '--reason <text>': 'why, for the history and the agent',
};

export function expectVersion(note = ''): CommandParameters {
  const help = `change nothing unless it is still at this version${note}`;
  return { '--expect-version <n>': { help, field: 'version' } };
}

export const DECISION_FLAGS: CommandParameters = {
  ...BY_AND_REASON,
  ...expectVersion(' (default: the current one)'),
};
