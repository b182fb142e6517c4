/**
 * An open commitment always has something that will wake it, or a person who has been told. This
 * reads raw rows, and none of the host's own ideas of what is live.
 */

import assert from 'node:assert';
import type { CommitmentContext } from '../../../actors/core/protocols/commitment.ts';
import type { CommitmentRow } from '../../../actors/core/protocols/rows.ts';
import type { HeldReply } from '../../../actors/core/tables/held-replies.ts';
import type { TimerRow } from '../../../host/record/tables.ts';
import { INJECTED } from '../stage/store.ts';
import { type Hooks, touched } from '../world/watcher.ts';
import { AGENT, type World } from '../world/world.ts';

/** What a notice must say for a person to know what each kind of stop is waiting for. */
const NOTICES: Record<string, RegExp> = {
  escalated: /has stopped unverified, because .*resume or cancel/s,
  paused: /is paused/,
  human_input: /needs your answer/,
  access: /needs access/,
  allowance: /allowance .* is spent/,
  deadline: /deadline passed/,
  attestation: /awaits confirmation/,
  external: /waiting for the signal/,
};

/** Timers that only end things, or only explain a wait. They wake no work. */
const IDLE_TIMERS = /^(clock|review)$|\.(due|dueSoon|patience)\./;

/** The kinds of actor that have work in hand for as long as they have a timer. */
const WORKING_KINDS = [
  'conversation',
  'turn',
  'call',
  'commitment',
  'verification',
  'delivery',
  'intake',
  'compaction',
];

interface Standing {
  /** The state of its work, or if it is waiting, what for. */
  state: string;
  isResting: boolean;
  context: CommitmentContext;
}

/** The timers that stand between the host and rest. A daily digest, for one, never ends. */
export function workTimers({ tables }: World): TimerRow[] {
  return tables
    .find('timers')
    .filter(({ actor }) => WORKING_KINDS.includes(tables.get('actors', { id: actor })?.kind ?? ''));
}

const nameIn = (value: unknown): string =>
  typeof value === 'string' ? value : (Object.keys(value ?? {})[0] ?? '');

export function liveness(world: World): Partial<Hooks> {
  const { tables } = world;
  const standings = new Map<string, Standing>();
  /** By commitment: the notices about it since somebody last had reason to think that it moved. */
  const told = new Map<string, string[]>();
  /** The stop is lifted in one step, and the agent is woken in another, or else by the next host. */
  let awaitsWaking = false;

  function standingOf(id: string): Standing {
    const known = standings.get(id);
    if (known) return known;

    const { value, context } = world.snapshotOf('commitment', id);
    const work = value.active?.work ?? value;
    const waiting = typeof work === 'object' && 'waiting' in work ? work.waiting : undefined;
    const state = nameIn(waiting ?? work);
    const standing = { state, context, isResting: Boolean(waiting) || state in NOTICES };
    standings.set(id, standing);
    return standing;
  }

  /** Whether an effect or a timer, its own or a descendant's, is going to send it an event. */
  function isMoving(id: string, ignored: RegExp = IDLE_TIMERS): boolean {
    const wakes = ({ key }: TimerRow): boolean => !IDLE_TIMERS.test(key) && !ignored.test(key);
    return (
      tables.get('outbox', { actor: id }) !== undefined ||
      tables.find('timers', { actor: id }).some(wakes) ||
      tables
        .find('actors', { parent: id, endedAt: null })
        .some(({ id, kind }) => kind !== 'workspace' && kind !== 'delivery' && isMoving(id))
    );
  }

  function willMove({ id, conversation, origin }: CommitmentRow): boolean {
    const { state, isResting, context } = standingOf(id);
    if (conversation !== origin)
      return tables.get('timers', { actor: conversation, key: 'deadline' }) !== undefined;
    // A wait with no end time has a timer at the deadline, which does not count.
    if (state === 'external') return isMoving(id, context.wait?.until ? IDLE_TIMERS : /\.until\./);
    if (isResting) return false;

    const others = [
      ...Object.keys(context.calls),
      ...(state === 'verifying' ? [] : [conversation]),
    ];
    return [id, ...others].some((actor) => isMoving(actor));
  }

  /** Whether the whole agent is held, by an operator or for a reason that these people were given. */
  function isHeld(origin: string): boolean {
    const { service } = world.agent.value;
    if (service === 'disabled' || world.isStopped || awaitsWaking) return true;
    const notices = tables.find('messages', { conversation: origin, role: 'notice' });
    const isTold = notices.some(({ text }) => /^The agent is paused/.test(text));
    return service === 'paused' && isTold;
  }

  function isWithPerson({ id, origin }: CommitmentRow): boolean {
    const { state, isResting, context } = standingOf(id);
    if (!isResting) return isHeld(origin);
    if (state !== 'approval' && state !== 'uncertain_write')
      return told.get(id)?.some((text) => NOTICES[state]?.test(text)) ?? false;

    return Object.entries(context.calls).some(([call, progress]) => {
      if (progress === 'writing') return isMoving(call) || isHeld(origin);
      const notice = `${progress === 'approval' ? 'approval' : 'uncertain'}:${call}`;
      return tables.get('messages', { id: notice, conversation: origin })?.text.includes(call);
    });
  }

  const open = (): CommitmentRow[] => tables.find('commitments', { closedAt: null });

  return {
    onStep({ agent, cause, announcements }, changes) {
      const isWaking = agent === AGENT && (cause === 'resume_host' || cause === 'host.started');
      awaitsWaking = world.isStopped || (awaitsWaking && !isWaking);
      for (const id of touched(changes, 'actors', 'id')) standings.delete(id);
      for (const change of changes) {
        if (change.op !== 'put') continue;
        const { reason, event, commitment } = change.row;
        if (change.table === 'set_aside')
          assert(reason === INJECTED, `A step threw and was set aside: ${reason}`);
        if (change.table === 'history' && (event === 'resumed' || event === 'attempt.started'))
          told.delete(String(commitment));
      }
      for (const [, one] of announcements) {
        if (one.type === 'message' && one.commitment)
          told.set(one.commitment, [...(told.get(one.commitment) ?? []), one.text]);
      }

      for (const row of open()) {
        if (willMove(row) || isWithPerson(row)) continue;
        const { state } = standingOf(row.id);
        throw new Error(`${row.key} is at "${state}". Nothing will wake it, and nobody was told.`);
      }
    },

    atRest() {
      awaitsWaking = false;
      const [effect] = tables.find('outbox');
      assert(!effect, `The ${effect?.effect.kind} effect of ${effect?.actor} never ends.`);
      const [timer] = workTimers(world);
      assert(!timer, `The host never comes to rest: ${timer?.actor} still has ${timer?.key}.`);

      for (const row of open()) {
        const { state } = standingOf(row.id);
        assert(isWithPerson(row), `${row.key} ends at "${state}", in nobody's hands.`);
      }
      for (const { origin, body } of tables.find('documents', { kind: 'held_replies' })) {
        const awaited = (body as HeldReply[]).find(({ since }) => since !== null);
        assert(!awaited || isHeld(origin), `The reply of ${awaited?.turn} is awaited for ever.`);
      }
      for (const { id, state } of tables.find('deliveries', { closedAt: null }))
        assert(state !== 'owed' && state !== 'sending', `Message ${id} is ${state} for ever.`);
    },
  };
}
