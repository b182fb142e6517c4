/** A worker: takes tickets, makes one model call for each, and reports. It keeps no state. */

import type { Logger } from 'pino';
import type { SubagentRole } from '../../../actors/core/protocols/model.ts';
import { SUBAGENT_ROLES } from '../../../actors/features/composition.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { describeIssues } from '../../../actors/kernel/refusal.ts';
import { messageOf } from '../../kernel/errors.ts';
import { type Cancel, type Clock, type Ids, sleep } from '../../kernel/ports.ts';
import type { ModelFunction, ModelOutcome } from '../models/port.ts';
import type { Slots } from '../models/slots.ts';
import { tracedModelCall } from '../tracing/spans.ts';
import type { Bus, HostLine, WorkerEnd } from './port.ts';
import {
  type Claim,
  grantSchema,
  type Result,
  sentFailure,
  type Ticket,
  ticketSchema,
} from './protocol.ts';

/** A finished call has been paid for, so its result outlasts a short loss of the bus. */
const REPORT_TRIES = 10;

export interface WorkerOptions {
  bus: Bus;
  slots: number;
  roles?: readonly SubagentRole[];
  /** It is asked about configured agents only. */
  modelFor(agent: string, role: SubagentRole, helper?: string): ModelFunction;
  /** The host's cap on model calls, for a worker inside a host. */
  cap?: Slots;
  /** Whether spans hold prompts and replies. */
  traceContent?: boolean;
  clock: Clock;
  ids: Ids;
  logger: Logger;
}

export interface Worker extends Pick<WorkerEnd, 'take'> {
  /** Takes no more jobs, and resolves once those in hand are reported. */
  drain(): Promise<void>;
  /** Also aborts the jobs in hand. The host offers them again. */
  stop(): Promise<void>;
}

/** Renews until cancelled. A renewal that gets no answer is no reason to stop: the host may be restarting. */
function keepClaim(
  clock: Clock,
  host: HostLine,
  claim: Claim,
  renewMs: number,
  onRefused: () => void,
): Cancel {
  let cancel: Cancel;
  const renew = (): void => {
    cancel = clock.after(renewMs, renew);
    host.claim({ ...claim, renew: true }).then(
      (answer) => grantSchema.safeParse(answer).data?.status === 'refused' && onRefused(),
      () => {},
    );
  };
  cancel = clock.after(renewMs, renew);
  return () => cancel();
}

async function report(
  clock: Clock,
  host: HostLine,
  result: Result,
  signal: AbortSignal,
): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      return await host.report(result);
    } catch (error) {
      if (tries >= REPORT_TRIES || signal.aborted) throw error;
      await sleep(clock, SECOND_MS);
    }
  }
}

async function work(
  options: WorkerOptions,
  ticket: Ticket,
  host: HostLine,
  controller: AbortController,
): Promise<void> {
  const { clock, ids, logger, cap } = options;
  const { v, job, token, agent, like = agent, role, helper } = ticket;
  const { signal } = controller;
  const claim = { v, job, token, claim: ids.token(), renew: false };

  const model = options.modelFor(like, role, helper);
  const grant = grantSchema.safeParse(
    await host.claim({ ...claim, mediaTypes: model.mediaTypes?.slice() }),
  );
  if (!grant.success) {
    logger.warn(
      { agent, job, problem: describeIssues(grant.error.issues) },
      'malformed grant ignored',
    );
    return;
  }
  if (grant.data.status !== 'granted') return;

  const { request, memo, renewMs, trace } = grant.data;
  const release = keepClaim(clock, host, claim, renewMs, () => controller.abort());
  try {
    logger.debug({ agent, job, role }, 'job started');
    const call = (): Promise<ModelOutcome> =>
      tracedModelCall({ agent, actor: job }, model, request, {
        content: options.traceContent,
        parent: trace,
        signal,
        onText() {},
        callId: claim.claim,
      });
    const outcome = await (cap ? cap.run({ agent, turn: job, clock }, call) : call());
    const sent = 'failure' in outcome ? { failure: sentFailure(outcome.failure) } : outcome;
    await report(clock, host, { v, job, token, memo, ...sent }, signal);
    logger.info(
      { agent, job, role, failure: 'failure' in outcome ? outcome.failure.kind : undefined },
      'job reported',
    );
  } catch (error) {
    if (!signal.aborted)
      logger.warn({ agent, job, role, problem: messageOf(error) }, 'job not reported');
  } finally {
    release();
  }
}

export async function startWorker(options: WorkerOptions): Promise<Worker> {
  const { bus, slots, roles = SUBAGENT_ROLES, logger } = options;
  const inHand = new Set<AbortController>();

  const end = await bus.work({
    roles,
    slots,
    async ticket(message, host) {
      const ticket = ticketSchema.safeParse(message);
      if (!ticket.success) {
        logger.warn({ problem: describeIssues(ticket.error.issues) }, 'malformed ticket ignored');
        return;
      }

      const controller = new AbortController();
      inHand.add(controller);
      await work(options, ticket.data, host, controller).finally(() => inHand.delete(controller));
    },
  });

  return {
    take: end.take,
    drain: () => end.drain(),
    stop() {
      const drained = end.drain();
      for (const controller of inHand) controller.abort();
      return drained;
    },
  };
}
