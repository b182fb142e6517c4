/** `pinhold when`: how a due phrase or a rule resolves. It needs no host and stores nothing. */

import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { jsonIn } from '../../../actors/kernel/json.ts';
import { isRefusal, type Refusal, refuse } from '../../../actors/kernel/refusal.ts';
import { describeDue } from '../../../actors/time/due.ts';
import { parseInput } from '../../../host/kernel/check-input.ts';
import { decodeChunks } from '../../../host/kernel/decode.ts';
import { PinholdError, unlessRefused } from '../../../host/kernel/errors.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { printJson, Screen } from '../output/screen.ts';
import {
  type Answer,
  answer,
  circumstancesSchema,
  type Question,
  questionSchema,
} from './question.ts';

function asJson(result: Answer | Refusal): object {
  return 'date' in result ? { date: result.date, time: result.time } : result;
}

function answerLine(line: string, defaults: Question): Answer | Refusal {
  const given = jsonIn(line);
  if (given === undefined)
    return refuse('invalid_input', 'The line is not JSON. Write it as {"phrase": "by Friday"}.');
  const question = parseInput(questionSchema, given);
  return isRefusal(question) ? question : answer({ ...defaults, ...question.value }, Date.now());
}

/** Each line is answered as it arrives, so that another program can hold a dialogue. */
async function answerLines(defaults: Question): Promise<void> {
  const input = Readable.from(decodeChunks(process.stdin));
  for await (const line of createInterface({ input, crlfDelay: Infinity })) {
    if (line.trim() === '') continue;
    process.stdout.write(`${JSON.stringify(asJson(answerLine(line.trim(), defaults)))}\n`);
  }
}

export async function when(flags: RawFlags, ...words: (string | string[])[]): Promise<number> {
  const circumstances = checkFlags(circumstancesSchema, flags);
  const text = words.flat().join(' ').trim();
  if (Boolean(flags.jsonl) === Boolean(text)) {
    throw new PinholdError(
      'invalid_input',
      'Give either a phrase, as in pinhold when "by Friday", or --jsonl to read them from stdin.',
    );
  }
  if (flags.jsonl) {
    await answerLines(circumstances);
    return 0;
  }

  const asked = text.includes('=') ? { rrule: text } : { phrase: text };
  const result = unlessRefused<Answer>(answer({ ...circumstances, ...asked }, Date.now()));
  const screen = new Screen(process.stdout);
  if (flags.json) printJson(asJson(result));
  else if ('date' in result) screen.line(describeDue(result));
  else for (const occurrence of result.occurrences) screen.line(occurrence);
  return 0;
}
