/** The host's side of the protocol: offers jobs, grants one claim at a time, and takes results. */

import { blockOn } from '../../../actors/core/agent/block.ts';
import type { ModelRequest } from '../../../actors/core/protocols/model.ts';
import { helperNamesOf } from '../../../actors/core/protocols/named-helpers.ts';
import type { Note } from '../../../actors/core/protocols/rows.ts';
import type { TurnContext, TurnEvent } from '../../../actors/core/protocols/turn.ts';
import { composition } from '../../../actors/features/composition.ts';
import { LIMITS, MINUTE_MS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import { describeIssues } from '../../../actors/kernel/refusal.ts';
import type { Bus, HostEnd } from '../../adapters/bus/port.ts';
import {
  claimSchema,
  type Grant,
  type Handout,
  PROTOCOL_VERSION,
  receivedFailure,
  resultSchema,
  type Ticket,
} from '../../adapters/bus/protocol.ts';
import { checkReply } from '../../adapters/models/port.ts';
import { type Carrier, traceJob } from '../../adapters/tracing/spans.ts';
import type { Cancel } from '../../kernel/ports.ts';
import type { Core } from '../core.ts';
import type { EffectHandler, Task } from '../loop/outbox.ts';
import { asTurnEvent, promptFor, readMemo } from './prompt.ts';

const RENEW_MS = 2 * SECOND_MS;
/** A claim that goes this long without renewal is lost, and the job is offered again. */
const LEASE_MS = 7 * SECOND_MS;
const OFFER_MS = 4 * SECOND_MS;
/** After a restart, how long a worker has to show that it is still at a job. */
const GRACE_MS = RENEW_MS + SECOND_MS;

/** A job's call is not streamed, so only its renewals show that it has lasted a minute. */
const SLOW_RENEWALS = MINUTE_MS / RENEW_MS;

/** In place of a claim's name, while the host does not know who holds the job. */
const SOMEONE = Symbol('someone');

interface Job {
  task: Task;
  ticket: Ticket;
  trace: Carrier;
  holder: string | typeof SOMEONE | undefined;
  tries: number;
  /** The tries that the store knows of. */
  storedTries: number;
  renewals: number;
  /** A job is handed out once at most. After that it waits in its queue. */
  wasHandedOut: boolean;
  /** Whether the turn has been told that no worker has come. */
  unclaimed: boolean;
  cancelTimer: Cancel | undefined;
  end(): void;
}

const refused = (reason: string): Grant => ({ status: 'refused', reason });

export class Dispatcher {
  readonly #core: Core;
  readonly #bus: Bus;
  readonly #jobs: Map<string, Job> = new Map();
  #end: HostEnd | undefined;

  constructor(core: Core, bus: Bus) {
    this.#core = core;
    this.#bus = bus;
  }

  /** Call it after recovery, so that a result which waited for this host finds its job. */
  async open(): Promise<void> {
    this.#end = await this.#bus.host({
      claim: (message) => this.#claim(message),
      handOut: (ticket, send) => this.#handOut(ticket, send),
      result: (message) => this.#result(message),
    });
    for (const job of this.#jobs.values())
      if (job.holder === undefined) this.#end.offer(job.ticket);
  }

  async close(): Promise<void> {
    await this.#end?.close();
  }

  async status(): Promise<{ connected: boolean; hasWorkers: boolean; waitingJobs: number }> {
    const status = (await this.#end?.status()) ?? { connected: false, hasWorkers: false };
    return {
      ...status,
      waitingJobs: [...this.#jobs.values()].filter(
        ({ unclaimed, ticket }) => unclaimed && !composition.roles[ticket.role].isChore,
      ).length,
    };
  }

  readonly handler: EffectHandler<'job'> = (task) =>
    new Promise<void>((resolve) => {
      const { agent, actor, token, effect, tries } = task.row;

      const view = this.#core.loop.view(agent);
      const turn = view.peek('turn', actor)?.context;
      const commitment = turn?.serves[0];
      const helper = turn?.role === 'helper' && helperNamesOf(view, turn.conversation).at(-1);
      const like = !this.#core.configured.has(agent) && view.peek('agent', agent)?.context.like;
      const span = traceJob({ agent, actor, commitment }, effect.role);
      const job: Job = {
        task,
        trace: span.carrier,
        ticket: {
          v: PROTOCOL_VERSION,
          job: actor,
          token,
          agent,
          ...(like && { like }),
          role: effect.role,
          ...(helper && { helper }),
        },
        holder: undefined,
        tries,
        storedTries: tries,
        renewals: 0,
        wasHandedOut: false,
        unclaimed: task.recovering && this.#isAwaitingWorker(agent, actor),
        cancelTimer: undefined,
        end: () => {
          job.cancelTimer?.();
          if (this.#jobs.get(actor) === job) {
            this.#jobs.delete(actor);
            span.end();
          }
          resolve();
        },
      };
      this.#jobs.set(actor, job);
      task.signal.addEventListener('abort', job.end, { once: true });

      if (task.recovering && this.#bus.outlivesHost && !job.unclaimed)
        this.#lease(job, SOMEONE, GRACE_MS);
      else this.#offer(job);
    });

  #isAwaitingWorker(agent: string, turn: string): boolean {
    const state = { running: { calling: 'awaiting_worker' } };
    return this.#core.loop.view(agent).peek('turn', turn)?.matches(state) ?? false;
  }

  #turnOf({ ticket }: Job): TurnContext | undefined {
    const turn = this.#core.loop.view(ticket.agent).peek('turn', ticket.job);
    return turn?.hasTag('ended') ? undefined : turn?.context;
  }

  #log(job: Job): object {
    const { agent, job: id, role } = job.ticket;
    return { agent, job: id, role, commitment: this.#turnOf(job)?.serves[0], tries: job.tries };
  }

  #after(job: Job, ms: number, run: () => void): void {
    job.cancelTimer?.();
    job.cancelTimer = this.#core.clock.after(ms, run);
  }

  #tellTurn({ task }: Job, event: TurnEvent): void {
    task.update(event.type, (step) => step.deliver(task.row.actor, event)).catch(() => {});
  }

  #offer(job: Job, repeats: number = 0): void {
    job.holder = undefined;
    if (job.tries >= LIMITS.jobTries) {
      const message = `${job.tries} workers took the job and none reported back`;
      this.#report(job, { type: 'model.failed', failure: { kind: 'rejected', message } }).catch(
        () => {},
      );
      return;
    }

    this.#after(job, OFFER_MS, () => {
      if (!job.unclaimed) this.#tellTurn(job, { type: 'job.unclaimed' });
      job.unclaimed = true;
      this.#offer(job, repeats + 1);
    });
    this.#end?.offer(job.ticket, repeats);
  }

  #lease(job: Job, holder: Job['holder'], ms: number): void {
    job.holder = holder;
    if (job.unclaimed) this.#tellTurn(job, { type: 'job.claimed' });
    job.unclaimed = false;

    this.#after(job, ms, () => {
      if (holder !== SOMEONE) this.#core.logger.warn(this.#log(job), 'job lost; offering it again');
      this.#offer(job);
    });
  }

  async #storeTries(job: Job, told?: { note: Note | null }): Promise<boolean> {
    const { tries, ticket } = job;
    job.storedTries = tries;
    return job.task.update('job.tried', (step) =>
      step.saveProgress(ticket.job, { tries, ...told }),
    );
  }

  async #report(job: Job, event: TurnEvent): Promise<void> {
    const reported = job.task.report(event);
    job.end();
    await reported;
  }

  #handOut(ticket: Ticket, send: (handout: Handout) => Promise<boolean>): boolean {
    const job = this.#jobs.get(ticket.job);
    if (!job || job.wasHandedOut || job.unclaimed) return false;
    job.wasHandedOut = true;

    const claim = this.#core.ids.token();
    const sent = async (grant: Grant): Promise<void> => {
      if (grant.status !== 'granted' || (await send({ ticket, claim, grant }))) return;
      if (this.#jobs.get(ticket.job) !== job || job.holder !== claim) return;

      this.#core.logger.info(this.#log(job), 'job handed back');
      job.tries--;
      this.#offer(job);
    };
    this.#claim({ ...ticket, claim, renew: false }, true)
      .then(sent)
      .catch((error) => this.#core.logger.warn({ err: error }, 'job not handed out'));
    return true;
  }

  async #claim(message: unknown, isHandout: boolean = false): Promise<Grant> {
    const parsed = claimSchema.safeParse(message);
    if (!parsed.success)
      return refused(`The claim is malformed: ${describeIssues(parsed.error.issues)}`);

    const { claim, renew, token, mediaTypes } = parsed.data;
    const { loop } = this.#core;
    const agent = this.#jobs.get(parsed.data.job)?.ticket.agent ?? '';
    while (!renew && loop.reservation(agent)) await loop.reservation(agent);
    const job = this.#jobs.get(parsed.data.job);
    const turn = job && this.#turnOf(job);
    if (!job || !turn || job.ticket.token !== token)
      return refused('That job is over, or the token is not its own.');

    const isFree = job.holder === undefined || (renew && job.holder === SOMEONE);
    if (renew ? !isFree && job.holder !== claim : !isFree)
      return refused('Another worker has that job.');
    if (!renew && blockOn(loop.view(agent))) {
      this.#report(job, { type: 'block.placed' }).catch(() => {});
      return refused('Its agent is stopped. The job will be offered again.');
    }
    this.#lease(job, claim, LEASE_MS);

    // A first try is stored at its first renewal, so a quick job costs no commit of its own.
    if (renew) {
      job.tries ||= 1;
      if (++job.renewals === SLOW_RENEWALS) this.#tellTurn(job, { type: 'model.silent' });
      if (job.storedTries < job.tries) await this.#storeTries(job);
      return { status: 'renewed' };
    }

    const {
      request,
      memo: { note = null, ...memo },
      hasAttachments,
    } = promptFor(loop.view(agent), turn, mediaTypes);
    if (isHandout && hasAttachments) {
      this.#offer(job);
      return refused('Only its own claim can say which attachments a worker takes.');
    }

    const mustStore = ++job.tries > 1 || note !== null;
    if (mustStore && !(await this.#storeTries(job, { note }))) return refused('That job is over.');

    if (this.#core.logger.isLevelEnabled('info'))
      this.#core.logger.info(this.#log(job), 'job claimed');
    return {
      status: 'granted',
      request,
      memo: JSON.stringify(memo),
      renewMs: RENEW_MS,
      trace: job.trace,
    };
  }

  async #result(message: unknown): Promise<void> {
    const { logger } = this.#core;
    const parsed = resultSchema.safeParse(message);
    if (!parsed.success) {
      logger.warn({ problem: describeIssues(parsed.error.issues) }, 'malformed result ignored');
      return;
    }

    const { token, memo, reply, failure } = parsed.data;
    const job = this.#jobs.get(parsed.data.job);
    const turn = job && this.#turnOf(job);
    if (!job || !turn) return;
    if (job.ticket.token !== token) {
      logger.warn(this.#log(job), 'result ignored: it is late, or its token is forged');
      return;
    }

    for (const { message: problem } of reply?.warnings ?? [])
      logger.warn({ ...this.#log(job), problem }, 'model warning');

    const note = this.#core.store.get('outbox', { actor: job.ticket.job })?.note as Note | null;
    const shown = { ...readMemo(memo), note: note ?? undefined };
    // Only a helper has an inbox of its own to have read.
    if (job.ticket.role !== 'helper') shown.read = [];
    const request = (): ModelRequest =>
      promptFor(this.#core.loop.view(job.ticket.agent), turn).request;
    const outcome = failure
      ? { failure: receivedFailure(failure) }
      : checkReply(reply, token, request);
    await this.#report(job, asTurnEvent(outcome, shown));
  }
}
