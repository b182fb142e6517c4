import { expect, onTestFinished, test } from 'vitest';
import { createActor, SimulatedClock } from 'xstate';
import { machines } from '../../src/machines.ts';

const WHO = { by: 'ann', reason: 'for the test' };
const TURN_ENDED = { type: 'turn.ended', turn: 't', clean: true, answered: false };
const QUESTION = { reason: 'human_input', question: 'Which?', until: null, check: null };

function started(terms = {}) {
  const clock = new SimulatedClock();
  const input = {
    ...{ id: 'c', at: 0, deadline: 1e9, reviewAt: null, turn: 't' },
    ...{ hasCard: true, hasOwnWorkspace: false, sponsors: [] },
    nudge: { escalateAfter: 3, firstDelaySeconds: 1, longestDelaySeconds: 9 },
    ...terms,
  };
  const actor = createActor(machines.commitment, { input, clock }).start();
  onTestFinished(() => void actor.stop());

  function after(...events) {
    for (const event of events) actor.send(event);
    const { value } = actor.getSnapshot();
    return value.active ?? value;
  }
  return { after, clock };
}

const verdict = (outcome, number) => ({
  ...{ type: 'verdict', verification: `c.v${number}`, outcome, achieved: [], unread: false },
  ...{ findings: [], objections: [] },
  evidenceVersion: { writes: 0, evidence: 0 },
});

test('under stock XState a commitment fails, backs off and passes, with no event from the host', () => {
  const { after, clock } = started();
  expect(after(TURN_ENDED)).toMatchObject({ attempt: 'unsettled', verification: 'running' });
  expect(after(verdict('fail', 1)).work).toEqual({ open: 'backing_off' });
  clock.increment(1_000);
  expect(after().work).toEqual({ open: 'ready' });
  expect(after({ type: 'attempt.started', turn: 't' }, TURN_ENDED, verdict('pass', 2))).toEqual({
    closed: 'completed',
  });
});

test('an offer that came with a card is pinned on assent', () => {
  const { after } = started({ isOffer: true, turn: null });
  expect(after()).toBe('proposed');
  expect(after({ type: 'assented', turn: 't', deadline: 1e9, ...WHO }).card).toBe('pinned');
});

test('the state shows all that is in the way, and the work meets each in turn', () => {
  const { after } = started({ hasOwnWorkspace: true });
  const held = (state) => ({ type: 'call.changed', call: 'k', state });

  const chosen = { type: 'wait.chosen', wait: QUESTION };
  expect(
    after(held('approval'), chosen, { type: 'stopped', ...WHO }, { type: 'paused' }),
  ).toMatchObject({
    work: 'paused',
    workspace: 'unsaved',
    calls: 'approval',
    escalation: 'due',
    wait: 'human_input',
  });

  expect(after({ type: 'unpaused' }).work).toBe('checkpointing');
  expect(after({ type: 'checkpointed' }).work).toEqual({ waiting: 'approval' });
  expect(after(held(null)).work).toBe('escalated');
  expect(after({ type: 'resumed', ...WHO }).work).toEqual({ waiting: 'human_input' });
  expect(after({ type: 'resumed', ...WHO })).toMatchObject({
    work: { open: 'ready' },
    wait: 'none',
  });
});
