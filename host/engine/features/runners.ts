/** Has an agent's runner take one prompt, and turns what it does meanwhile into its turn's events. */

import { blockOn } from '../../../actors/core/agent/block.ts';
import type { TurnContext } from '../../../actors/core/protocols/turn.ts';
import { callInHand } from '../../../actors/core/protocols/turn-progress.ts';
import { offeredTools } from '../../../actors/core/tools/catalog.ts';
import * as permissions from '../../../actors/features/runners/permissions.ts';
import { registerNote } from '../../../actors/features/runners/prompt.ts';
import * as runs from '../../../actors/features/runners/run.ts';
import type { Json } from '../../../actors/kernel/json.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import { plainArguments } from '../../adapters/models/port.ts';
import { type Run, type Runner, RunnerUnusable } from '../../adapters/runners/port.ts';
import { messageOf } from '../../kernel/errors.ts';
import { abortable, atMost } from '../../kernel/ports.ts';
import type { Core } from '../core.ts';
import { textStream } from '../effects/model.ts';
import { typedAnswer } from '../effects/output.ts';
import type { EffectHandler, Task } from '../loop/outbox.ts';
import type { Step } from '../loop/step.ts';

/** A runner that has been stopped gets this long to come to rest. A process is killed sooner. */
const GRACE_MS = 5 * SECOND_MS;
/** Signs of life that are put on record within the time that a runner may be silent. */
const HEARTBEATS = 10;

/** Each is called after every commit. */
type Watchers = Set<() => void>;

class Attendance {
  readonly #core: Core;
  readonly #task: Task;
  readonly #turn: string;
  readonly #watchers: Watchers;
  readonly #stop: AbortController = new AbortController();
  readonly #steer: AbortController = new AbortController();
  #queue: Promise<unknown> = Promise.resolve();
  #heardAt: number;
  #isWaiting = false;
  #register = '';

  constructor(core: Core, task: Task, turn: string, watchers: Watchers) {
    this.#core = core;
    this.#task = task;
    this.#turn = turn;
    this.#watchers = watchers;
    this.#heardAt = core.clock.now();
  }

  get #view(): AgentReader {
    return this.#core.loop.view(this.#task.row.agent);
  }

  /** Rejects if the run is no longer wanted. */
  async #step<T>(cause: string, change: (step: Step, turn: TurnContext) => T): Promise<T> {
    this.#stop.signal.throwIfAborted();
    let done: { result: T } | undefined;
    await this.#task.update(cause, (step) => {
      const turn = runs.turnAtWork(step, this.#turn);
      done = turn && { result: change(step, turn) };
    });
    await this.#task.whenHeld();
    if (done) return done.result;
    this.#stop.abort();
    throw this.#stop.signal.reason;
  }

  async #until(isSo: () => boolean, ...signals: AbortSignal[]): Promise<void> {
    let look = (): void => {};
    const reached = new Promise<void>((resolve) => {
      look = () => isSo() && resolve();
    });
    this.#watchers.add(look);
    look();
    await [this.#stop.signal, ...signals]
      .reduce(abortable, reached)
      .finally(() => this.#watchers.delete(look));
  }

  #isAttending = (): boolean =>
    this.#view.peek('turn', this.#turn)?.matches({ running: 'attending' }) === true;

  /** A turn has one call in hand at a time. */
  #inOrder<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  async #call(name: string, args: Json): Promise<{ id: string; result: Json }> {
    const { id, thread } = await this.#step('outside.called', (step, turn) => {
      const id = callInHand(turn);
      runs.openWrite(step, turn);
      step.send('turn', turn.id, {
        type: 'outside.called',
        call: { id: `call_${step.nextOrdinal()}`, name, args },
      });
      return { id, thread: turn.thread };
    });
    await this.#until(this.#isAttending);

    const [last] = this.#view.find('transcript', { thread }, { newestFirst: true, limit: 1 });
    return { id, result: last?.entry.role === 'tool' ? last.entry.result : null };
  }

  async #permit(request: permissions.PermissionRequest): Promise<boolean> {
    this.#steer.signal.throwIfAborted();
    const earlier = await this.#step('runner.asked', (step, turn) => {
      const id = permissions.unansweredRequest(step, turn, request);
      // It waits for the answer, so a baseline can still be taken before it writes.
      if (!id && runs.WRITING_KINDS.includes(request.kind)) {
        const asked = step.get('messages', {
          conversation: turn.origin,
          role: 'user',
          id: turn.message,
        });
        runs.commitFor(step, turn, asked?.text ?? request.title);
      }
      return id;
    });
    await this.#until(this.#isAttending);
    const id = earlier ?? (await this.#call(permissions.PERMISSION, request)).id;

    const tell =
      (isWaiting: boolean) =>
      (step: Step): void => {
        this.#isWaiting = isWaiting;
        this.#heardAt = step.now;
        step.send('turn', this.#turn, { type: 'outside.heard', isWaiting });
      };
    await this.#step('outside.heard', tell(true));
    await this.#until(
      () => !this.#view.peek('call', id) || this.#view.peek('call', id)?.hasTag('ended') === true,
      this.#steer.signal,
    );
    return this.#step('runner.answered', (step, turn) => {
      tell(false)(step);
      return permissions.answer(step, turn, id);
    });
  }

  #heard(silenceMs: number): void {
    // In a process that was frozen, this stops the runner before it is prompted or allowed anything.
    this.#task.whenHeld()?.catch(() => {});
    const now = this.#core.clock.now();
    if (this.#isWaiting || now - this.#heardAt < silenceMs / HEARTBEATS) return;
    this.#heardAt = now;
    this.#step('outside.heard', (step, { id }) => {
      if (!this.#isWaiting) step.send('turn', id, { type: 'outside.heard' });
    }).catch(() => {});
  }

  async #news(): Promise<string> {
    const { said, register } = await this.#step('runner.news', runs.takeNews);
    const news = register === this.#register ? said : [...said, register];
    this.#register = register;
    return news.join('\n\n');
  }

  async #open(runner: Runner): Promise<Run | undefined> {
    const { agent, actor: conversation } = this.#task.row;
    const prompts = await this.#step('runner.prompted', runs.takePrompts);
    if (!prompts) return undefined;

    const turn = runs.turnAtWork(this.#view, this.#turn);
    if (!turn) {
      this.#stop.abort();
      throw this.#stop.signal.reason;
    }
    const [commitment, { workspace }] = [turn.owns.at(-1), this.#core.agent(agent)];
    const { signal } = this.#stop;
    this.#register = registerNote(this.#view, turn);
    const show = textStream(this.#core, agent, turn);
    return {
      ...prompts,
      conversation,
      signal,
      steered: this.#steer.signal,
      workspace: await (commitment ? workspace?.of(commitment) : workspace)?.folder?.(),
      tools: offeredTools(this.#view, turn),
      keepSession: (id) =>
        this.#step('runner.session', (step, turn) =>
          runs.updateSession(step, turn, { id, told: 0 }),
        ),
      heard: () => this.#heard(runner.silenceMs),
      onText: (text) => {
        if (!signal.aborted && !this.#view.settings.holdReplies) show(text);
      },
      report: (report) => {
        this.#step('tool.reported', (step, turn) => runs.recordReport(step, turn, report)).catch(
          () => {},
        );
      },
      permit: (request) => this.#inOrder(() => this.#permit(request)),
      callTool: (name, args = {}) =>
        this.#inOrder(async () => (await this.#call(String(name), plainArguments(args))).result),
      news: () => this.#inOrder(() => this.#news()),
    };
  }

  /** Never rejects. */
  async attend(runner: Runner): Promise<runs.RunEnd> {
    const { signal } = this.#stop;
    const stop = (): void => this.#stop.abort();
    let hadWork = Boolean(runs.turnAtWork(this.#view, this.#turn)?.owns.length);
    const look = (): void => {
      const view = this.#view;
      const turn = runs.turnAtWork(view, this.#turn);
      // Its requester may call the work off, and it would not hear of that.
      const hasLostWork = hadWork && turn?.owns.length === 0;
      hadWork = Boolean(turn?.owns.length);
      if (!turn || hasLostWork || blockOn(view) || this.#task.signal.aborted) stop();
      else if (!runner.callsTools && runs.hasUnreadMessage(view, turn)) this.#steer.abort();
    };
    this.#task.signal.addEventListener('abort', stop);

    let working: Promise<runs.RunEnd> | undefined;
    try {
      const run = await this.#open(runner);
      if (!run) return { stopped: 'for_good' };
      this.#watchers.add(look);
      look();
      await this.#task.whenHeld();
      signal.throwIfAborted();

      working = runner.run(run);
      const end = await abortable(working, signal);
      // A call that it did not wait for still gets its receipt. A request that it gave up on stays held.
      this.#steer.abort();
      await this.#queue;
      return end;
    } catch (error) {
      if (!signal.aborted)
        return { problem: messageOf(error), isFinal: error instanceof RunnerUnusable };
      if (working && !this.#task.signal.aborted) await atMost(this.#core.clock, GRACE_MS, working);
      return { stopped: 'for_now' };
    } finally {
      stop();
      this.#watchers.delete(look);
      this.#task.signal.removeEventListener('abort', stop);
    }
  }
}

export function runHandler(core: Core): EffectHandler<'run'> {
  const watchers: Watchers = new Set();
  core.loop.onCommit(() => {
    for (const look of [...watchers]) look();
  });

  return async (task) => {
    const { agent, actor, token, effect } = task.row;

    // One that an earlier host began died with it. Its turn pays for another.
    const { runner } = core.agent(agent);
    const end: runs.RunEnd =
      task.recovering || !runner
        ? { stopped: 'for_now' }
        : await new Attendance(core, task, effect.turn, watchers).attend(runner);
    if ('text' in end) end.typed = await typedAnswer(core, agent, effect.turn, end.text);
    if (task.signal.aborted) return;

    await task.update('runner.ended', (step) => {
      step.consume({ actor, token });
      runs.endRun(step, actor, effect.turn, end);
    });
  };
}
