/** An agent from outside: shaped like an XState actor, and open to public events only. */

import type { Logger } from 'pino';
import { type Observer, type StateValue, type Subscription, toObserver } from 'xstate';
import { openCount } from '../../../actors/core/commitment/admission.ts';
import type { AgentContext } from '../../../actors/core/protocols/agent.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { must } from '../../../actors/kernel/tables.ts';
import type { Core } from '../../../host/engine/core.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { type PinItem, pinsOf } from '../../../host/operations/core/conversations.ts';
import type { Operations } from '../../../host/operations/index.ts';
import { type AskHandle, type AskOptions, checkQuestion, follow, type Question } from './ask.ts';
import { type Chat, chatOf, type Lifetime } from './chat.ts';
import type { OutputOf, OutputSchema } from './output.ts';

export type AgentEvent =
  ({ type: 'message' } & Question) | { type: 'resume'; by?: string; reason: string };

export interface AgentSnapshot {
  status: 'active' | 'stopped';
  value: StateValue;
  /** `pins` holds the first 500; `listPins` pages through them all. */
  context: AgentContext & { pins: PinItem[]; openCommitments: number };
  matches(value: StateValue): boolean;
}

export interface AgentRef extends Chat {
  id: string;
  /** Resolves once the message is durable. The same `id` finds it again, also after a restart. */
  ask<Schema extends OutputSchema | undefined = undefined>(
    question: Question & AskOptions<Schema>,
  ): Promise<AskHandle<OutputOf<Schema>>>;
  /** Resolves once the event is durable. Throws at once for an event that is not public. */
  send(event: AgentEvent): Promise<void>;
  getSnapshot(): AgentSnapshot;
  /** Called after each commit that holds a step of this agent, and completed when the host closes. */
  subscribe(observer: Observer<AgentSnapshot> | ((snapshot: AgentSnapshot) => void)): Subscription;
}

export function senderTo(id: string, operations: Operations, logger: Logger): AgentRef['send'] {
  function deliver(event: AgentEvent): Promise<unknown> {
    if (event?.type === 'message') {
      const { type: _, ...message } = event;
      return operations.sendMessage({ ...message, agent: id });
    }
    if (event?.type === 'resume')
      return operations.resumeAgent({ agent: id, by: event.by, reason: event.reason });

    const { type } = (event ?? {}) as { type?: unknown };
    throw new PinholdError(
      'forbidden',
      `type: "${type}" is not a public event. An agent takes "message" and "resume".`,
    );
  }

  return (event) => {
    const sent = deliver(event).then(() => {});
    // As with any actor, a caller may not wait. A refusal must then not end the process.
    sent.catch((error: PinholdError) =>
      logger.warn({ agent: id, code: error.code }, 'event refused'),
    );
    return sent;
  };
}

export function agentRef(
  core: Core,
  id: string,
  operations: Operations,
  { onClose, assertOpen }: Lifetime,
): AgentRef {
  assertOpen();
  core.agent(id);

  function readSnapshot(): AgentSnapshot {
    const actor = must(core.loop.view(id).peek('agent', id), `Agent "${id}"`);
    const pins = pinsOf(core, id, LIMITS.pageItems).items;
    const openCommitments = openCount(core.store, id);
    return {
      status: 'active',
      value: actor.value,
      context: { ...actor.context, pins, openCommitments },
      matches: (value) => actor.matches(value),
    };
  }

  // A stopped actor still has its last snapshot.
  let last: AgentSnapshot | undefined;
  onClose(() => {
    last = { ...readSnapshot(), status: 'stopped' };
  });
  const getSnapshot = (): AgentSnapshot => last ?? readSnapshot();

  return {
    ...chatOf(core, id, { onClose, assertOpen }),
    id,
    getSnapshot,
    async ask<Schema extends OutputSchema | undefined>(question: Question & AskOptions<Schema>) {
      assertOpen();
      return follow(core, id, await checkQuestion(question), onClose) as Promise<
        AskHandle<OutputOf<Schema>>
      >;
    },

    send: senderTo(id, operations, core.logger),

    subscribe(given) {
      const observer = toObserver(given);
      const stop = core.observers.listen(id, () => observer.next?.(getSnapshot()));
      const forget = onClose(() => observer.complete?.());
      return {
        unsubscribe() {
          stop();
          forget();
        },
      };
    },
  };
}
