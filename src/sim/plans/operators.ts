/** What operators do. They go by what has been committed, as a dashboard would show it. */

import { LIMITS } from '../../../actors/kernel/limits.ts';
import type { Card } from '../../../actors/pins/cards.ts';
import type { Stage } from '../stage/stage.ts';
import { signatureOf } from '../world/record.ts';
import { AGENT } from '../world/world.ts';
import { command, nth } from './command.ts';
import { flag, oneOf } from './fields.ts';
import { which } from './people.ts';

type Decision = 'resume' | 'raise' | 'extend' | 'cancel' | 'close' | 'attest' | 'reject';

/** By the words of a notice: what would set the work going again. */
const REMEDIES: [RegExp, Decision][] = [
  [/raise the allowance/, 'raise'],
  [/move the deadline/, 'extend'],
  [/awaits confirmation/, 'attest'],
];

function decide(stage: Stage, id: string, decision: Decision): void {
  const { tables, settings } = stage.world;
  const { key, version = 1 } = tables.get('commitments', { id }) ?? {};
  const input = { id, version, reason: `decision ${stage.world.stamp().order}` };
  stage.world.note('operator', () => `${decision} ${key}`);

  const { attempts, calls, tokens } = settings.allowance;
  const allowance = {
    attempts: Math.min(LIMITS.grantAttempts, attempts + 4),
    calls: Math.min(LIMITS.grantCalls, calls + 20),
    tokens: tokens && tokens * 10,
  };
  ({
    resume: () => stage.act('resumeCommitment', input),
    raise: () => stage.act('raiseCommitment', { ...input, allowance }),
    extend: () => stage.act('raiseCommitment', { ...input, deadline: '1h' }),
    cancel: () => stage.act('cancelCommitment', input),
    close: () => stage.act('closeCommitment', input),
    attest: () => stage.act('attestCommitment', input),
    reject: () => stage.act('attestCommitment', { ...input, accepted: false }),
  })[decision]();
}

/** Approves or denies a held call, or finds out truthfully what became of an uncertain one. */
export function decideCall(stage: Stage, isDenied: boolean, position: number): void {
  const { tables, record, settings } = stage.world;
  const pending = (['held', 'uncertain'] as const).flatMap((status) =>
    tables.find('receipts', { status }),
  );
  const row = nth(pending, position);
  if (!row) return;

  const signature = signatureOf(row.tool, row.args);
  const input = { receipt: row.id, by: settings.approval.approvers[0], reason: 'looked' };
  if (row.status === 'held') {
    stage.world.note('operator', () => `${isDenied ? 'denies' : 'approves'} ${signature}`);
    stage.act(isDenied ? 'denyCall' : 'approveCall', input);
    return;
  }

  const happened = record.writes.some(
    ({ tool, args, hasFailed }) =>
      tool === row.tool && !hasFailed && signatureOf(tool, args) === signature,
  );
  stage.world.note('operator', () => `records that ${signature} ${happened ? 'ran' : 'did not'}`);
  stage.act('recordResult', { ...input, happened });
}

/** Undoes whatever keeps the agent from working. */
export function liftBlocks(stage: Stage, pendingWork: 'resume' | 'start_fresh' = 'resume'): void {
  const { settings, isStopped } = stage.world;
  const { value } = stage.world.agent;
  const agent = { agent: AGENT, reason: 'all is well' };
  const isOff =
    value.service === 'disabled' || (value.commitments === 'off' && settings.commitments);

  if (isStopped || isOff || value.service === 'paused')
    stage.world.note('operator', () => 'lets the agent work again');
  if (isStopped) stage.act('resumeHost', { reason: agent.reason });
  if (value.service === 'paused') stage.act('resumeAgent', agent);
  if (isOff) {
    // Turning commitments on would otherwise turn these two on as well.
    const patch = { commitments: null, capture: settings.capture, retraction: settings.retraction };
    stage.act('updateAgent', { ...agent, enabled: true, settings: patch, pendingWork });
  }
}

export const OPERATORS = {
  decide: command({
    weight: 4,
    fields: {
      decision: oneOf('resume', 'raise', 'extend', 'cancel', 'close', 'attest', 'reject'),
      which,
    },
    run(stage, { decision, which }) {
      const row = nth(stage.world.tables.find('commitments', { closedAt: null }), which);
      if (row) decide(stage, row.id, decision);
    },
  }),

  /** Does what the latest notice about some stuck work asks for. */
  unblock: command({
    weight: 6,
    fields: { which },
    run(stage, { which }) {
      const { tables } = stage.world;
      const stuck = tables
        .find('commitments', { closedAt: null })
        .filter(({ status }) => status === 'waiting' || status === 'escalated');
      const row = nth(stuck, which);
      if (!row) return;
      const notice = tables.find('messages', { commitment: row.id }).at(-1)?.text ?? '';
      decide(stage, row.id, REMEDIES.find(([words]) => words.test(notice))?.[1] ?? 'resume');
    },
  }),

  overrule: command({
    weight: 3,
    fields: { isWaiver: flag(), which },
    run(stage, { isWaiver, which }) {
      const { world } = stage;
      const row = nth(world.tables.find('commitments', { closedAt: null }), which);
      const card = row && world.tables.get('documents', { owner: row.id, kind: 'card' })?.body;
      const criterion = card ? nth((card as Card).criteria, which)?.id : undefined;
      if (!row || !criterion) return;

      const reason = `decision ${world.stamp().order}`;
      const input = { id: row.id, version: row.version, criterion, reason };
      world.note('operator', () => `${isWaiver ? 'waives' : 'amends'} ${criterion} of ${row.key}`);
      if (isWaiver) stage.act('waiveCriterion', input);
      else stage.act('amendCommitment', { ...input, text: `As in ${reason}` });
    },
  }),

  decide_call: command({
    weight: 3,
    fields: { isDenied: flag(), which },
    run: (stage, { isDenied, which }) => decideCall(stage, isDenied, which),
  }),

  signal: command({
    weight: 3,
    fields: {},
    run(stage) {
      stage.world.note('operator', () => 'sends the signal "go"');
      stage.act('sendSignal', { agent: AGENT, signal: 'go' });
    },
  }),

  resolve_delivery: command({
    weight: 1,
    fields: { action: oneOf('discard', 'resend', 'confirm'), which },
    run(stage, { action, which }) {
      const row = nth(stage.world.tables.find('deliveries', { closedAt: null }), which);
      if (!row) return;
      stage.world.note('operator', () => `${action} message ${row.id}`);
      stage.act('resolveDelivery', { agent: AGENT, id: row.id, action, reason: 'looked' });
    },
  }),

  hold: command({
    weight: 1,
    fields: {
      how: oneOf('stop the host', 'disable the agent', 'turn commitments off', 'clear all'),
    },
    run(stage, { how }) {
      const agent = { agent: AGENT, reason: 'to be safe' };
      stage.world.note('operator', () => how);
      if (how === 'stop the host') stage.act('stopHost', { reason: agent.reason });
      else if (how === 'clear all') stage.act('clearPendingWork', agent);
      else if (how === 'disable the agent') stage.act('updateAgent', { ...agent, enabled: false });
      else stage.act('updateAgent', { ...agent, settings: { commitments: false } });
    },
  }),

  lift_holds: command({
    weight: 3,
    fields: { pendingWork: oneOf('resume', 'resume', 'start_fresh') },
    run: (stage, { pendingWork }) => liftBlocks(stage, pendingWork),
  }),
};
