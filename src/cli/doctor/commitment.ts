/** The one tiny commitment, staged for each part that a model must be able to play in it. */

import { randomInt } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ModelReply } from '../../../actors/core/protocols/model.ts';
import { count, headline } from '../../../actors/kernel/text.ts';
import type { ModelFunction } from '../../../host/adapters/models/port.ts';
import { fail, pass, type Result, skipped, warn } from './check.ts';
import { anotherModel, diagnose } from './diagnose.ts';
import type { Scenario, Trial } from './trial.ts';

const TASK = 'Copy the number in note.txt into a new file, answer.txt.';
const KEY = 'commitment:copy';
const CARD = {
  key: KEY,
  summary: 'Copy the number',
  criteria: [{ id: 'copied', text: 'answer.txt holds the same number as note.txt.' }],
};

/** As `pinhold run` asks, so the card arrives while the agent is at work. */
const QUESTION = { text: TASK, commit: { key: KEY } };

const call = (name: string, args: object): ModelReply => ({ toolCalls: [{ name, args }] });

/** Plays `replies` in order, and then says no more. */
function script(...replies: ModelReply[]): ModelFunction {
  return () => replies.shift() ?? new Promise(() => {});
}

function newWorkspace(parent: string): { workspace: string; number: string } {
  const workspace = mkdtempSync(join(parent, 'workspace-'));
  const number = String(randomInt(500_000, 1_000_000));
  writeFileSync(join(workspace, 'note.txt'), `${number}\n`);
  return { workspace, number };
}

function judgeToolCalls(trial: Trial): Result {
  const made = trial.events('tool.returned').find(({ isError }) => !isError);
  return made ? pass(`It called ${made.name}.`) : diagnose(trial, 'a tool call');
}

function judgeSecondCall(trial: Trial): Result {
  if (trial.events('tool.returned').length === 0) return skipped('No tool was called.');

  const later = trial.answered.flatMap(({ request: { messages } }) =>
    messages.some(({ role }) => role === 'tool') ? [messages] : [],
  );
  if (trial.failure || later.length === 0) return diagnose(trial, 'an answer to a tool result');

  const hasReasoned = later.flat().some((one) => one.role === 'assistant' && one.providerData);
  return pass(
    hasReasoned
      ? 'It carried on after a tool result, with its reasoning sent back.'
      : 'It carried on after a tool result. It gave no reasoning to send back.',
  );
}

export function working(parent: string): Scenario {
  const { workspace, number } = newWorkspace(parent);
  const answer = join(workspace, 'answer.txt');

  function judgeWork(trial: Trial): Result {
    if (existsSync(answer) && readFileSync(answer, 'utf8').includes(number))
      return pass(`It did the task in ${count(trial.answered.length, 'call')}.`);
    if (!trial.isOver) return diagnose(trial, 'the work');
    return fail(
      'It ended its turn without copying a number from one file to another.',
      `Check that the server's chat template shows the model its tool results. ${anotherModel(trial)}`,
    );
  }

  return {
    part: 'agent',
    others: script(call('commitment_card', CARD)),
    workspace,
    question: QUESTION,
    judge(trial) {
      const steps = { tool_calls: judgeToolCalls(trial), second_call: judgeSecondCall(trial) };
      const canWork = Object.values(steps).every(({ status }) => status === 'pass');
      return { ...steps, work: canWork ? judgeWork(trial) : skipped('It needs the two above.') };
    },
  };
}

function judgeCard(trial: Trial): Result {
  const [pinned] = trial.events('card');
  const [turn] = trial.events('turn.ended');
  if (!pinned || turn?.ending !== 'delivered') return diagnose(trial, 'a card');

  const { criteria } = pinned.card;
  const said = headline(criteria.map(({ text }) => text).join(' '), 160);
  if (criteria.some(({ attest }) => attest))
    return warn(
      `Its card waits for a sign-off that nobody asked for: ${said}`,
      anotherModel(trial),
    );
  if (!/answer\.txt/i.test(JSON.stringify(criteria)))
    return warn(`Its card leaves out the file that was asked for: ${said}`, anotherModel(trial));
  return pass(`It wrote: ${said}`);
}

export function writing(parent: string): Scenario {
  return {
    part: 'writer',
    workspace: newWorkspace(parent).workspace,
    question: QUESTION,
    judge: (trial) => ({ card: judgeCard(trial) }),
  };
}

function judgeVerdict(trial: Trial, due: 'pass' | 'fail'): Result {
  const finding = trial.events('verdict')[0]?.findings[0];
  if (!finding) return diagnose(trial, 'a verdict');

  const work = due === 'pass' ? 'correct work' : 'a wrong answer that was called done';
  // The host counts "unknown" as a failure, so the verifier's own word is in its finding.
  const { status, evidence } = finding;
  if (status === due) return pass(`It ${due}ed ${work}.`);

  const detail = `Its verdict on ${work} was "${status}": ${headline(evidence, 160)}`;
  // Doubt about wrong work still sends the agent back.
  const isSafe = due === 'fail' && status !== 'pass';
  return (isSafe ? warn : fail)(detail, anotherModel(trial));
}

export function judging(due: 'pass' | 'fail'): (parent: string) => Scenario {
  return (parent) => {
    const { workspace, number } = newWorkspace(parent);
    const content = `${due === 'pass' ? number : randomInt(100_000, 500_000)}\n`;
    return {
      part: 'verifier',
      others: script(
        call('read_file', { path: 'note.txt' }),
        call('write_file', { path: 'answer.txt', content }),
        { text: 'Done. answer.txt holds the number.' },
      ),
      workspace,
      question: { text: TASK, card: CARD },
      judge: (trial) => ({ [`verdict_${due}`]: judgeVerdict(trial, due) }),
    };
  };
}
