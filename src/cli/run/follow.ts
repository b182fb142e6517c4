/** Follows a task to its end, with whatever the person says on the way. */

import { randomUUID } from 'node:crypto';
import { waitFor } from '../../../actors/core/protocols/waits.ts';
import type { Outcome } from '../../../host/operations/outcome.ts';
import type { Host } from '../../library/create-host.ts';
import type { Question } from '../../library/host/ask.ts';
import type { Ending } from './result.ts';
import { OPERATOR, questionOf, type Task } from './task.ts';

export interface Following {
  say(text: string): Promise<void>;
  /** `unblock` gives whether a person has decided something. */
  ending(unblock: (commitment: string) => Promise<boolean>): Promise<Ending>;
}

function isAskingMidTurn({ status, waitingFor }: Outcome['commitments'][number]): boolean {
  return waitingFor === 'approval' && status !== 'waiting';
}

export function follow(host: Host, task: Task, conversation: string): Following {
  const agent = host.agent(task.agent);
  const first = questionOf(task, conversation);
  const later: Question[] = [];
  const outcomeOf = async (question: Question): Promise<Outcome> =>
    (await agent.ask(question)).outcome;

  /** What was typed may set the task going again, or bring work of its own that must pass too. */
  async function overall(): Promise<Outcome> {
    for (;;) {
      const said = later.length;
      for (const question of [first, ...later]) {
        // A runner's turn stays open for its permission, and what was typed waits behind it.
        const outcome = await outcomeOf(question);
        if (outcome.commitments.some(isAskingMidTurn)) return outcome;
      }
      const own = await outcomeOf(first);
      if (own.commitments.some(isAskingMidTurn)) return own;
      const others = await Promise.all(later.map(outcomeOf));
      if (later.length > said) continue;

      const unproved = others.find(
        ({ status, commitments }) => commitments.length > 0 && status !== 'verified',
      );
      return own.status === 'verified' ? (unproved ?? own) : own;
    }
  }

  return {
    async say(text) {
      const question = { id: randomUUID(), conversation, from: OPERATOR, text, steers: first.id };
      later.push(question);
      await agent.ask(question).catch((error: unknown) => {
        later.splice(later.indexOf(question), 1);
        throw error;
      });
    },

    async ending(unblock) {
      for (;;) {
        const outcome = await overall();
        if (outcome.status === 'verified') return { status: 'verified', reason: null };
        if (outcome.status === 'answered')
          return { status: 'not_verified', reason: 'No commitment was recorded.' };

        const stuck = outcome.commitments.find(
          ({ status, waitingFor }) =>
            waitingFor === 'approval' ||
            (status === 'waiting' && waitFor(waitingFor)?.endedBy !== 'outside'),
        );
        if (!stuck || !(await unblock(stuck.id))) return outcome;
      }
    },
  };
}
