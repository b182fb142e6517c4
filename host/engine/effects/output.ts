/** Holds an answer to the shape that its message asked for, before the turn hears of it. */

import { isPausing, outputAskedOf, splitAnswer } from '../../../actors/core/prompts/output.ts';
import type { TypedAnswer } from '../../../actors/core/protocols/model.ts';
import type { MessageRow } from '../../../actors/core/protocols/rows.ts';
import type { Json } from '../../../actors/kernel/json.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { invalidInput } from '../../kernel/check-input.ts';
import { messageOf } from '../../kernel/errors.ts';
import type { Core, OutputCheck } from '../core.ts';

export function outputKey({ conversation, id }: Pick<MessageRow, 'conversation' | 'id'>): string {
  return `${conversation} ${id}`;
}

export async function jsonSchemaCheck(schema: object): Promise<OutputCheck> {
  const problemWith = (await import('../../adapters/mcp/json-schema.ts')).compileSchema(schema);
  return (value) => {
    const problem = problemWith(value);
    return problem === undefined ? { value } : { problem };
  };
}

export async function assertUsableOutput(schema: object): Promise<void> {
  await jsonSchemaCheck(schema).catch((error: unknown) => {
    throw invalidInput(`output: must be a JSON Schema (${messageOf(error)}).`);
  });
}

/** With the asker's own check. After a restart, and until it asks again, with the stored schema. */
export async function checkOutput(
  message: MessageRow,
  value: Json,
  own: OutputCheck | undefined,
): Promise<Awaited<ReturnType<OutputCheck>>> {
  // One made from a zod schema may not compile. The asker's own check still has the last word.
  const check = own ?? (await jsonSchemaCheck(message.extra?.output ?? {}).catch(() => undefined));
  return checkWith(check, value);
}

export async function checkWith(
  check: OutputCheck | undefined,
  value: Json,
): Promise<Awaited<ReturnType<OutputCheck>>> {
  try {
    return check ? await check(value) : { value };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

/** Nothing, where the answer owes no value. */
export async function typedAnswer(
  core: Core,
  agent: string,
  turnId: string,
  answer: string,
): Promise<TypedAnswer | undefined> {
  const turnNow = () => {
    const turn = core.loop.view(agent).peek('turn', turnId);
    return turn?.hasTag('ended') ? undefined : turn?.context;
  };
  const before = turnNow();
  const message = before && outputAskedOf(core.loop.view(agent), before);
  if (!message) return undefined;

  const given = splitAnswer(answer);
  const checked = given
    ? await checkOutput(message, given.value, core.outputChecks.get(outputKey(message)))
    : { problem: 'it holds no valid JSON' };
  if (!('problem' in checked)) return given;

  const turn = turnNow();
  return turn && !isPausing(core.loop.view(agent), turn)
    ? { misfit: headline(checked.problem, 1_000) }
    : undefined;
}
