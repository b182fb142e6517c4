/** The real host, seen only through its operations. Each model call waits until a move answers it. */

import { expect } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../../src/index.ts';
import { DAY, MINUTE, openRig } from '../../test/support/rig.ts';
import { keyIn, textOf } from '../../test/support/script.ts';
import { type Agent, type Commitment, type Conversation, RULES } from './model.ts';

/** The rules that the model has figures for. Every other limit is out of a run's reach. */
const SETTINGS = {
  allowance: { attempts: RULES.attempts, calls: 5_000 },
  deadlineDays: (RULES.deadline * MINUTE) / DAY,
  nudge: { firstDelaySeconds: RULES.backoff * 60, escalateAfter: RULES.stalls },
  turn: { calls: 120, conversationCalls: 120, seconds: 14_400 },
  review: { seconds: 14_400 },
};

const deploy = defineTool({
  name: 'deploy',
  description: 'Deploys',
  effect: 'write',
  input: z.object({}),
  run: () => 'ok',
});

const placeOf = ({ agent, name }: Conversation) => `${agent.id} ${name}`;

/** The name of a model call, such as "ada red verifier commitment:x". */
export const callIn = (conversation: Conversation) => `${placeOf(conversation)} agent`;
export const callFor = ({ conversation, hasWriter, key }: Commitment) =>
  `${placeOf(conversation)} ${hasWriter ? 'writer' : 'verifier'} ${key}`;

export const needsAnswer = ({ isClosed, hasWriter, verification }: Commitment) =>
  hasWriter || (!isClosed && verification !== null);

/** What a commitment's pin must hold. No other commitment's card has these words. */
export const criterionOf = (commitment: Commitment, draft = commitment.card.draft) =>
  `card ${commitment.conversation.commitments.indexOf(commitment)}.${draft} of ${placeOf(commitment.conversation)}.`;

export async function openSystem(agents: Agent[]) {
  const calls = new Set<{ name: string; request; isOld?: boolean; resolve(reply): void }>();
  /** Calls that the host has given up, to which an answer can still come. */
  const abandoned = [];
  const rows = new Map<Commitment, { id: string; version: number; attempts: number }>();

  const abandon = (call) => calls.delete(call) && abandoned.push(call);
  const newest = (name) => [...calls].findLast((call) => call.name === name);

  const modelOf =
    (id) =>
    (request, { signal }) =>
      new Promise((resolve) => {
        const { role } = request;
        const [, conversation] = /Work for (\w+)/.exec(textOf(request));
        const name = [id, conversation, role, ...(role === 'agent' ? [] : [keyIn(request)])].join(
          ' ',
        );
        const call = { name, request, resolve };
        calls.add(call);
        signal.addEventListener('abort', () => abandon(call));
      });

  const definitions = agents.map(({ id }) => ({
    id,
    ...SETTINGS,
    model: modelOf(id),
    tools: [deploy],
  }));
  const rig = await openRig({ options: { agents: definitions, workers: 64 } });

  /** Reads one conversation, and lets the model judge any turn that the host chose to begin. */
  async function compare(conversation: Conversation, listed, pinned) {
    const { commitments, ordinaryPins } = conversation;
    const found = [];
    for (const [index, row] of listed.entries()) {
      const commitment = commitments[index];
      const { key, status, waitingFor, id, version } = row;
      if (rows.get(commitment)?.version !== version) {
        const { attempts } = (await rig.host.getCommitment({ id })).allowance.used;
        rows.set(commitment, { id, version, attempts });
      }
      const { attempts } = rows.get(commitment);
      if (attempts > commitment?.attempts) conversation.attempt(commitment);
      found.push(
        `${key} is ${status === 'waiting' ? `waiting on ${waitingFor}` : status}, attempt ${attempts}`,
      );
    }
    if (!conversation.turn && newest(callIn(conversation))) conversation.nudgeAboutPins();

    const place = placeOf(conversation);
    expect(found, `the commitments of ${place}`).toEqual(
      commitments.map(({ key, status, attempts }) => `${key} is ${status}, attempt ${attempts}`),
    );
    const neglected = commitments.find(({ isReady }) => isReady && !conversation.turn);
    expect(neglected?.key, `ready work that ${place} leaves idle`).toBeUndefined();

    const register = [
      ...[...ordinaryPins].map(([key, body]) => [key, ['ordinary', body]]),
      ...commitments
        .filter(({ isPinned }) => isPinned)
        .map((one) => [one.key, ['commitment', expect.stringContaining(criterionOf(one))]]),
    ];
    expect(
      Object.fromEntries(pinned.map(({ key, kind, body }) => [key, [kind, body]])),
      `the pins of ${place}`,
    ).toEqual(Object.fromEntries(register));
  }

  return {
    rig,
    abandoned,
    rowOf: (commitment: Commitment) => rows.get(commitment),

    answer(name: string, reply) {
      const call = newest(name);
      calls.delete(call);
      call.resolve(reply);
    },

    async crash(minutes: number) {
      calls.forEach(abandon);
      await rig.crash({ downMs: minutes * MINUTE });
      // A new host takes up its jobs before it fires the deadlines that passed while it was down.
      for (const call of calls) call.isOld = minutes > 0;
    },

    /** Holds the host to the model: its commitments, its pins, and the calls that it is paying for. */
    async assertAgreement() {
      const expected = [];
      for (const { id: agent, conversations } of agents) {
        const { items: listed } = await rig.host.listCommitments({ agent, limit: 500 });
        const { items: pinned } = await rig.host.listPins({ agent, limit: 500 });
        for (const conversation of conversations) {
          const isHere = (item) => item.conversation === conversation.name;
          await compare(
            conversation,
            listed.filter(isHere),
            pinned.filter((pin) => isHere(pin) && pin.kind !== 'service'),
          );
          if (conversation.turn) expected.push(callIn(conversation));
          expected.push(...conversation.commitments.filter(needsAnswer).map(callFor));
        }
      }
      // A worker learns only at its next heartbeat that its job is no longer wanted.
      for (const call of calls) {
        const isWanted = expected.includes(call.name) && call === newest(call.name);
        if (call.isOld && call.request.role !== 'agent' && !isWanted) abandon(call);
        call.isOld = true;
      }
      expect([...calls].map(({ name }) => name).sort(), 'the model calls in flight').toEqual(
        expected.sort(),
      );
    },

    close() {
      rig.kill();
      rig.store.close();
    },
  };
}
