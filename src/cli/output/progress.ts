/** Shows one conversation as it happens: text, tool calls, criteria, verdicts and spend. */

import type { CommitmentStatus } from '../../../actors/core/protocols/commitment.ts';
import type { Spend } from '../../../actors/core/protocols/rows.ts';
import { addSpend, NO_SPEND } from '../../../actors/core/tables/accounts.ts';
import { composition, isHostToolName, ROLES } from '../../../actors/features/composition.ts';
import { PERMISSION } from '../../../actors/features/runners/permissions.ts';
import { headline } from '../../../actors/kernel/text.ts';
import type { Card } from '../../../actors/pins/cards.ts';
import type { Finding } from '../../../actors/pins/verdicts.ts';
import type { LiveEvent } from '../../../host/engine/observers.ts';
import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import type { CommitmentDetail } from '../../../host/operations/core/commitment-shapes.ts';
import type { Operations } from '../../../host/operations/index.ts';
import { replacedText, showReceipt, subjectOf } from './calls.ts';
import { describeSpend, MARKS, showCriteria, showVerdict, standingVerdict } from './parts.ts';
import type { Screen, Span } from './screen.ts';

type EventOf<Type extends LiveEvent['type']> = Extract<LiveEvent, { type: Type }>;

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;

/** The card and the verdict are shown in full, which says more than the calls that bring them. */
const QUIET_TOOLS = ['commitment_card', 'commitment_verdict', 'commitment_withdrawn'];

function isChore(role: string): boolean {
  return ROLES.some((one) => one === role && composition.roles[one].isChore);
}

const ACTIVITIES: Partial<Record<CommitmentStatus, string>> = {
  drafting: 'setting the criteria',
  open: 'about to try again',
  verifying: 'verifying',
  waiting: 'waiting',
};

const CLOSED: CommitmentStatus[] = ['completed', 'cancelled', 'failed', 'closed_incomplete'];

const VERDICTS: Record<EventOf<'verdict'>['outcome'], Span> = {
  pass: ['green', 'Verdict: pass'],
  fail: ['red', 'Verdict: not done'],
  attestation: ['yellow', 'Verdict: a person must confirm the rest'],
};

/** Notices that ask for a word in the chat. A task puts its own question, or ends with its own advice. */
const ASKS_IN_CHAT = /^(approval|uncertain):|:(question|access|attestation|escalated):/;

/** More than this many are shown as marks alone. */
const CHECKLIST_ROWS = 6;

/** A refusal's preview is the start of its JSON. */
function problemIn(preview: string): string {
  // Its own words tell the model what to do next.
  if (preview.includes('"code":"approval_pending"')) return 'It waits for approval.';
  return /"message":"((?:[^"\\]|\\.)*)/.exec(preview)?.[1]?.replaceAll('\\"', '"') ?? preview;
}

/** What a plain chat leaves out: how the host holds the agent to its word. */
function isMachinery(event: LiveEvent): boolean {
  if (event.type === 'tool.called' || event.type === 'tool.returned')
    return (
      isHostToolName(event.name) ||
      !['agent', 'helper'].includes(event.role) ||
      isHostsRefusal(event)
    );
  return event.type === 'card' || event.type === 'verdict' || event.type === 'attempt';
}

/** Its words are meant for the model. What a person must know of it comes as a notice. */
function isHostsRefusal(event: EventOf<'tool.called' | 'tool.returned'>): boolean {
  return (
    'preview' in event &&
    /"code":"(commitment_required|approval_|result_unknown|review_|target_reserved)/.test(
      event.preview,
    )
  );
}

interface Source {
  host: Pick<Operations, 'getReceipt'>;
  /** The shared workspace, if there is one. */
  folder: string | undefined;
}

export class Progress {
  spend: Spend = NO_SPEND;
  readonly #screen: Screen;
  /** In a chat the host's notice tells of completion. A task ends with a summary in its place. */
  readonly #kind: 'chat' | 'plain chat' | 'task';
  #activity = 'working';
  #spinner: NodeJS.Timeout | undefined;
  /** The text of the agent's latest model call, as far as it has been shown. */
  #streamed = '';
  #isStreaming = false;
  #source: Source | undefined;
  /** Events are shown in order, although some wait for their receipt. */
  #shown: Promise<void> = Promise.resolve();
  /** By turn and call. */
  readonly #replaced = new Map<string, string | undefined>();
  /** The call whose line is the last on the screen, if one is. */
  #lastCall: string | undefined;
  /** The criteria of open work by commitment, each with how it was last judged. */
  readonly #checklists = new Map<string, { card: Card; findings: Finding[] }>();
  readonly #turns = new Set<string>();

  constructor(screen: Screen, kind: 'chat' | 'plain chat' | 'task') {
    this.#screen = screen;
    this.#kind = kind;
  }

  /** With this it can show what calls did, besides that they were made. */
  watch(source: Source): void {
    this.#source = source;
  }

  /** Takes up work that an earlier process left open. */
  resume(detail: CommitmentDetail): void {
    const { id, card } = detail;
    const findings = standingVerdict(detail)?.findings ?? [];
    if (card) this.#checklists.set(id, { card, findings });
  }

  #checklist(): Span[][] {
    const items = [...this.#checklists.values()].flatMap(({ card, findings }) =>
      card.criteria.map((criterion) => {
        const finding = findings.find(({ id, by }) => id === criterion.id && by !== 'nobody');
        if (criterion.waived) return { mark: MARKS.waived, text: `(waived) ${criterion.text}` };
        const mark: Span = finding ? MARKS[finding.status] : '○';
        return { mark, text: criterion.text };
      }),
    );
    if (items.length > CHECKLIST_ROWS) return [items.flatMap(({ mark }) => [mark, ' '])];
    return items.map(({ mark, text }): Span[] => [mark, ['dim', ` ${text}`]]);
  }

  /** Keeps the checklist and the spend below the output, on a terminal. */
  start(): void {
    if (!this.#screen.isTerminal) return;
    let frame = 0;
    let drawn = '';
    this.#spinner ??= setInterval(() => {
      const isBusy = this.#kind === 'task' || this.#turns.size > 0;
      const activity = this.#kind === 'plain chat' ? 'working' : this.#activity;
      const doing = isBusy ? `${SPINNER[frame++ % SPINNER.length]} ${activity} · ` : '';
      const status: Span[][] = [
        [],
        ...this.#checklist(),
        [['dim', doing + describeSpend(this.spend)]],
      ];
      if (JSON.stringify(status) !== drawn) this.#screen.setStatus(status);
      drawn = JSON.stringify(status);
    }, FRAME_MS).unref();
  }

  /** Resolves once all events so far are on the screen. */
  shown(): Promise<void> {
    return this.#shown;
  }

  async stop(): Promise<void> {
    clearInterval(this.#spinner);
    this.#spinner = undefined;
    await this.#shown;
    this.#screen.endLine();
    this.#screen.setStatus([]);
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
      if (this.#kind === 'task' && (isCompletion || ASKS_IN_CHAT.test(id))) return;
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
    if (event.type === 'tool.called') {
      // Read at once, before the tool runs.
      const replaced = replacedText(this.#source?.folder, event.name, event.args);
      this.#replaced.set(`${event.turn} ${event.callId}`, replaced);
    }
    this.after(() => this.#show(event));
  }

  /** Shows something in its turn. It may need a host that has closed meanwhile. */
  after(display: () => Promise<void>): void {
    this.#shown = this.#shown.then(display).catch((error: unknown) => {
      if (!(error instanceof PinholdError && error.code === 'host_closed'))
        this.warn(messageOf(error));
    });
  }

  #track(event: LiveEvent): void {
    if (event.type === 'spend') this.spend = addSpend(this.spend, event.spend);
    if (event.type === 'turn.started') this.#turns.add(event.turn);
    if (event.type === 'turn.ended') this.#turns.delete(event.turn);
    if (event.type === 'card')
      this.#checklists.set(event.commitment, { card: event.card, findings: [] });
    if (event.type === 'verdict' && event.current) {
      const checklist = this.#checklists.get(event.commitment);
      if (checklist) checklist.findings = event.findings;
    }
    if (event.type === 'commitment') {
      this.#activity = ACTIVITIES[event.status] ?? 'working';
      if (CLOSED.includes(event.status)) this.#checklists.delete(event.commitment);
    }
  }

  async #returned({
    turn,
    callId,
    name,
    isError,
    preview,
    receipt,
  }: EventOf<'tool.returned'>): Promise<void> {
    const replaced = this.#replaced.get(`${turn} ${callId}`);
    this.#replaced.delete(`${turn} ${callId}`);
    if (isError) this.warn(`${name}: ${problemIn(preview)}`);
    if (isError || !receipt || !this.#source) return;

    const call = await this.#source.host.getReceipt({ receipt });
    if (this.#lastCall !== `${turn} ${callId}` && call.effect !== 'read')
      this.#screen.line(['dim', `  ← ${headline(`${name} ${subjectOf(call.args)}`, 160)}`]);
    showReceipt(this.#screen, call, replaced);
  }

  async #show(event: LiveEvent): Promise<void> {
    const screen = this.#screen;
    if (event.type === 'text') {
      this.#stream(event.text);
      return;
    }
    if (event.type !== 'spend' && 'role' in event && isChore(event.role)) return;
    this.#track(event);
    if (this.#kind === 'plain chat' && isMachinery(event)) {
      if ('role' in event && event.role === 'agent') this.#endStream();
      return;
    }
    if (['card', 'verdict', 'message'].includes(event.type)) this.#lastCall = undefined;
    // A sub-agent's bookkeeping prints nothing, so it need not break the agent's line.
    const isSilent = ['spend', 'commitment', 'turn.started', 'turn.ended'].includes(event.type);
    if (!isSilent || ('role' in event && event.role === 'agent')) this.#endStream();

    switch (event.type) {
      case 'message':
        this.#message(event);
        break;
      case 'tool.called': {
        if (QUIET_TOOLS.includes(event.name) || event.name === PERMISSION) break;
        this.#lastCall = `${event.turn} ${event.callId}`;
        const who = event.role === 'agent' ? '' : `${event.role}: `;
        screen.line([
          'dim',
          `  → ${headline(`${who}${event.name} ${subjectOf(event.args)}`, 160)}`,
        ]);
        break;
      }
      case 'tool.reported':
        if (event.status === 'completed' || event.status === 'failed')
          screen.line([
            'dim',
            `  · it says: ${headline(`${event.kind} ${event.title}`, 160)} (${event.status})`,
          ]);
        break;
      case 'tool.returned':
        // Its result speaks to a model. The person is asked separately.
        if (event.name !== PERMISSION) await this.#returned(event);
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
