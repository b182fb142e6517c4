/** Does a long prompt arrive whole? A server may cut its start, middle or end and say nothing. */

import { randomInt } from 'node:crypto';
import type { ModelFunction } from '../../../host/adapters/models/port.ts';
import { fail, pass, type Result, warn } from './check.ts';
import { anotherModel, diagnose, MORE_CONTEXT } from './diagnose.ts';
import type { Scenario, Trial } from './trial.ts';

const CODES = 10;
const ASK = 'The text holds six-digit codes. Answer with all of them and nothing else.';

/** Each word is a token or more in any tokenizer, and seldom more. */
const FILLER = 'the sun is up and we go down to the sea'.split(' ');

function filler(words: number): string {
  return Array.from({ length: words }, (_, index) => FILLER[index % FILLER.length]).join(' ');
}

/** Past the 2k, 4k and 8k at which local servers often cut, unless the context is set lower. */
export function tokensToTry({ contextTokens = Infinity }: ModelFunction): number {
  return Math.min(10_000, Math.floor((contextTokens * 2) / 3));
}

const number = (value: number): string => value.toLocaleString('en-US');

function judge(trial: Trial, codes: string[], tokens: number): Result {
  const answers = trial.answered.map(({ text }) => text).join('\n');
  const found = codes.filter((code) => answers.includes(code)).length;
  const size = `a prompt of about ${number(tokens)} tokens`;
  if (found === CODES) return pass(`It read all of ${size}. No longer one was tried.`);

  const last = trial.answered.at(-1);
  if (!last || last.isCutOff || trial.failure) return diagnose(trial, `an answer to ${size}`);

  const { inputTokens, estimatedTokens, calls } = trial.spend;
  const counted = estimatedTokens === 0 ? Math.round(inputTokens / calls) : undefined;
  const recall = `The model gave back ${found} of the ${CODES} codes in ${size}`;
  if (counted !== undefined && counted < tokens) {
    const cause = `The server cuts prompts without saying so. ${recall}, of which the server counted ${number(counted)}.`;
    return fail(cause, MORE_CONTEXT);
  }
  if (counted !== undefined && found === 0)
    return warn(`${recall}, though the server counted it all.`, anotherModel(trial));
  return fail(`${recall}, so the server may cut prompts without saying so.`, MORE_CONTEXT);
}

export function reading(tokens: number): Scenario {
  const codes = Array.from({ length: CODES }, () => String(randomInt(100_000, 1_000_000)));
  const gap = `\n${filler(Math.ceil(tokens / (CODES - 1)))}\n`;
  const text = `${codes.map((code) => `Code: ${code}`).join(gap)}\n\n${ASK}`;
  return {
    part: 'agent',
    question: { text: ASK },
    // The host would shorten a long message to fit its settings, and it is the server that is on trial.
    prompt: { system: ASK, messages: [{ role: 'user', text }], tools: [] },
    judge: (trial) => ({ context: judge(trial, codes, tokens) }),
  };
}
