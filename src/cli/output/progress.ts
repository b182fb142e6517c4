/** Shows one conversation as it happens: text, tool calls, criteria, verdicts and spend. */

import type { CommitmentStatus } from '../../../actors/core/protocols/commitment.ts';
import type { Spend } from '../../../actors/core/protocols/rows.ts';
import { addSpend, NO_SPEND } from '../../../actors/core/tables/accounts.ts';
import type { Json } from '../../../actors/kernel/json.ts';
import { headline } from '../../../actors/kernel/text.ts';
import type { LiveEvent } from '../../../host/engine/observers.ts';
import { describeSpend, showCriteria, showVerdict } from './parts.ts';
import type { Screen, Span } from './screen.ts';

type EventOf<Type extends LiveEvent['type']> = Extract<LiveEvent, { type: Type }>;

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;

/** The card and the verdict are shown in full, which says more than the calls that bring them. */
const QUIET_TOOLS = ['commitment_card', 'commitment_verdict', 'commitment_withdrawn'];

const ACTIVITIES: Partial<Record<CommitmentStatus, string>> = {
  drafting: 'setting the criteria',
  open: 'about to try again',
  verifying: 'verifying',
  waiting: 'waiting',
};

const VERDICTS: Record<EventOf<'verdict'>['outcome'], Span> = {
  pass: ['green', 'Verdict: pass'],
  fail: ['red', 'Verdict: not done'],
  attestation: ['yellow', 'Verdict: a person must confirm the rest'],
};

/** The argument that says what a call is about, or else all of them. */
function subjectOf(args: Json): string {
  if (typeof args !== 'object' || args === null || Array.isArray(args)) return JSON.stringify(args);
  const subject = args.path ?? args.key;
  if (typeof subject === 'string') return subject;
  return Object.keys(args).length > 0 ? JSON.stringify(args) : '';
}

/** A refusal's preview is the start of its JSON. */
function problemIn(preview: string): string {
  return /"message":"((?:[^"\\]|\\.)*)/.exec(preview)?.[1]?.replaceAll('\\"', '"') ?? preview;
}

export class Progress {
  spend: Spend = NO_SPEND;
  readonly #screen: Screen;
  /** In a chat the host's notice tells of completion. A task ends with a summary in its place. */
  readonly #kind: 'chat' | 'task';
  #activity = 'working';
  #spinner: NodeJS.Timeout | undefined;
  /** The text of the agent's latest model call, as far as it has been shown. */
  #streamed = '';
  #isStreaming = false;

  constructor(screen: Screen, kind: 'chat' | 'task') {
    this.#screen = screen;
    this.#kind = kind;
  }

  /** Keeps a line of status below the output, on a terminal. */
  start(): void {
    if (!this.#screen.isTerminal) return;
    let frame = 0;
    this.#spinner ??= setInterval(() => {
      const mark = SPINNER[frame++ % SPINNER.length];
      this.#screen.setFooter(`${mark} ${this.#activity} · ${describeSpend(this.spend)}`);
    }, FRAME_MS).unref();
  }

  stop(): void {
    clearInterval(this.#spinner);
    this.#spinner = undefined;
    this.#screen.endLine();
    this.#screen.setFooter(undefined);
  }

  /** Shows the agent's words unless they have just been streamed. */
  say(text: string): void {
    if (text.trim() === '' || text.trim() === this.#streamed.trim()) return;
    this.#screen.line(['cyan', 'agent › '], text.trim());
    this.#streamed = text;
  }

  #stream(text: string): void {
    if (!this.#isStreaming) this.#streamed = '';
    const piece = this.#isStreaming ? text : text.trimStart();
    if (piece === '') return;

    if (!this.#isStreaming) this.#screen.write(['cyan', 'agent › ']);
    this.#screen.write(piece);
    this.#streamed += piece;
    this.#isStreaming = true;
  }

  #endStream(): void {
    if (this.#isStreaming) this.#screen.endLine();
    this.#isStreaming = false;
  }

  /** Something from outside the conversation, such as a model call that failed. */
  warn(text: string): void {
    this.#endStream();
    this.#screen.line(['yellow', `  ! ${headline(text, 400)}`]);
  }

  #message({ id, role, text, statusLine }: EventOf<'message'>): void {
    if (role === 'agent') {
      this.say(text);
      if (statusLine) this.#screen.line(['yellow', statusLine]);
    } else if (role === 'notice') {
      const isCompletion = id.includes(':completed:');
      if (isCompletion && this.#kind === 'task') return;
      this.#screen.line([isCompletion ? 'green' : 'yellow', 'host › '], text);
    }
  }

  #verdict({ outcome, current, findings, objections }: EventOf<'verdict'>): void {
    if (!current) return;
    this.#screen.line();
    this.#screen.line(VERDICTS[outcome], ['dim', ` (so far ${describeSpend(this.spend)})`]);
    showVerdict(this.#screen, { findings, objections });
    this.#screen.line();
  }

  show(event: LiveEvent): void {
    const screen = this.#screen;
    if (event.type === 'text') {
      this.#stream(event.text);
      return;
    }
    if (event.type === 'spend') this.spend = addSpend(this.spend, event.spend);
    if (event.type === 'commitment') this.#activity = ACTIVITIES[event.status] ?? 'working';
    // A sub-agent's bookkeeping prints nothing, so it need not break the agent's line.
    const isSilent = ['spend', 'commitment', 'turn.started', 'turn.ended'].includes(event.type);
    if (!isSilent || ('role' in event && event.role === 'agent')) this.#endStream();

    switch (event.type) {
      case 'message':
        this.#message(event);
        break;
      case 'tool.called': {
        if (QUIET_TOOLS.includes(event.name)) break;
        const who = event.role === 'agent' ? '' : `${event.role}: `;
        screen.line([
          'dim',
          `  → ${headline(`${who}${event.name} ${subjectOf(event.args)}`, 160)}`,
        ]);
        break;
      }
      case 'tool.returned':
        if (event.isError) this.warn(`${event.name}: ${problemIn(event.preview)}`);
        break;
      case 'card':
        screen.line();
        screen.line(
          ['bold', event.version ? `Amended ${event.key}` : `Pinned ${event.key}`],
          ['dim', event.version ? `, now version ${event.version}:` : ', until all of these pass:'],
        );
        showCriteria(screen, event.card);
        screen.line();
        break;
      case 'verdict':
        this.#verdict(event);
        break;
      case 'attempt':
        if (event.attempt === 1) break;
        screen.line(
          ['bold', `Attempt ${event.attempt}`],
          ['dim', `: the host nudges the agent back to ${event.key}`],
        );
        break;
    }
  }
}
