/**
 * Decides whether a task carries on or starts anew. This is done with the host stopped, so that a
 * refusal costs no model call and a new deadline is in place before the old one can fire.
 */

import { randomUUID } from 'node:crypto';
import { MOVING } from '../../../actors/core/protocols/commitment-status.ts';
import type { MessageRow, Work } from '../../../actors/core/protocols/rows.ts';
import { commitmentIdsOf } from '../../../actors/core/tables/follow-ups.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import { isCommand } from '../../../actors/pins/checks.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import type { CommitmentDetail } from '../../../host/operations/core/commitment-shapes.ts';
import { allOf } from '../../../host/operations/define/route.ts';
import { outcomeOf } from '../../../host/operations/outcome.ts';
import type { Setup } from '../../config/setup.ts';
import type { Host } from '../../library/create-host.ts';
import { hasRecords, whileStopped } from '../shared/records.ts';
import { approveAllowed } from './acp.ts';
import { assertTermsFit } from './fit.ts';
import { conversationOf, OPERATOR, RUN_PREFIX, TASK_MESSAGE, type Task } from './task.ts';

export interface Start {
  conversation: string;
  /** The commitment that an earlier run left open. */
  resumed: CommitmentDetail | undefined;
  /** What was decided on the way, for the person to read. */
  notes: string[];
}

function latestRound(
  view: AgentReader,
  task: Task,
): { conversation: string; message?: MessageRow } {
  for (let round = 1; ; round++) {
    const conversation = conversationOf(task, round);
    const id = view.get('conversations', { agent: task.agent, name: conversation })?.id;
    const message =
      id && view.get('messages', { conversation: id, role: 'user', id: TASK_MESSAGE });
    if (!message) return { conversation };

    const outcome = outcomeOf(view, message);
    if (!outcome || outcome.status === 'needs_person') return { conversation, message };
  }
}

function assertSameTerms(task: Task, work: Work | undefined, id: string | undefined): void {
  const checks = work?.checks?.filter(isCommand).map(({ command }) => [command].flat().join(' '));
  const flags: [string, string[] | undefined, string[]][] = [
    ['--check', task.check, checks ?? []],
    ['--protect', task.protect, work?.protect ?? []],
  ];
  const asSet = (values: string[]): string => JSON.stringify([...new Set(values)].sort());

  for (const [flag, given, pinned] of flags) {
    if (given === undefined || asSet(given) === asSet(pinned)) continue;
    const was = pinned.map((value) => `${flag} ${JSON.stringify(value)}`).join(' ') || `no ${flag}`;
    throw new PinholdError(
      'invalid_input',
      `${flag}: this task is still open with ${was}, and a run cannot change its criteria.\n` +
        `Run it as before to resume it, or first end it with: pinhold commitments cancel ${id ?? 'ID'}`,
    );
  }
}

async function carryOn(host: Host, task: Task, id: string): Promise<string[]> {
  const notes: string[] = [];
  const decision = async () => {
    const { version } = await host.getCommitment({ id });
    return { id, version, by: OPERATOR, reason: 'The task was run again.' };
  };

  await approveAllowed(host, id, task);
  const { timeout, maxCost } = task;
  const { cost: cap } = (await host.getCommitment({ id })).allowance.limit;
  if (maxCost !== undefined && cap !== undefined && maxCost < cap) {
    throw new PinholdError(
      'invalid_input',
      `--max-cost: this task is still open with a cap of ${cap}, which can only be raised.\n` +
        `Give at least that, or first end it with: pinhold commitments cancel ${id}`,
    );
  }
  const allowance = maxCost !== undefined && maxCost !== cap ? { cost: maxCost } : undefined;
  if (allowance || timeout) {
    const raised = await host.raiseCommitment({
      ...(await decision()),
      allowance,
      deadline: timeout,
    });
    if (timeout) notes.push(`Its deadline is now ${raised.deadline}.`);
    if (allowance) notes.push(`It may now cost ${maxCost} in all.`);
  }

  if ((await host.getCommitment({ id })).status === 'escalated') {
    await host.resumeCommitment(await decision()).catch((error: unknown) => {
      if (!(error instanceof PinholdError) || error.code !== 'allowance_spent') throw error;
      notes.push(error.message);
    });
  }
  return notes;
}

/** A host carries on all open work. Another task that was broken off must not edit beside this one. */
async function haltOtherTasks(host: Host, own: string): Promise<string[]> {
  const notes: string[] = [];
  for (const agent of host.agents) {
    const open = await allOf((after) => host.listCommitments({ agent, open: true, after }));
    for (const { key, conversation, status } of open) {
      if (conversation === own || !MOVING.includes(status)) continue;
      if (conversation.startsWith(RUN_PREFIX)) {
        const id = randomUUID();
        await host.sendMessage({ agent, conversation, id, from: OPERATOR, text: '/stop' });
        notes.push(
          `${key}, from an earlier run, is put on hold. Run that task again to resume it.`,
        );
      } else {
        notes.push(`${key}, from the conversation "${conversation}", carries on meanwhile.`);
      }
    }
  }
  return notes;
}

export async function planStart(setup: Setup, task: Task): Promise<Start> {
  if (!(await hasRecords(setup))) {
    await assertTermsFit(setup, task);
    return { conversation: conversationOf(task, 1), resumed: undefined, notes: [] };
  }

  return whileStopped(setup, async (host, { core }) => {
    const view = core.loop.view(task.agent);
    const { conversation, message } = latestRound(view, task);
    const id =
      message &&
      commitmentIdsOf(view, message).find((id) => view.get('commitments', { id, closedAt: null }));
    // Open work resumes even if it has since removed what its terms name: the verdict says so.
    if (message) assertSameTerms(task, message.extra?.work, id);
    else await assertTermsFit(setup, task);

    const notes = id ? await carryOn(host, task, id) : [];
    notes.push(...(await haltOtherTasks(host, conversation)));
    return { conversation, resumed: id ? await host.getCommitment({ id }) : undefined, notes };
  });
}
