/**
 * The specification of pins and commitments. It imports nothing of the host's, and has no rule for
 * a crash, because a crash changes nothing. Time is in minutes.
 *
 * Every card has the criteria `a` and `b`, which a verifier judges, and perhaps one that an
 * operator attests. An operator may waive `b`.
 *
 * It leaves these to the simulator: helpers, offers, approvals, uncertain writes, questions, exact
 * checks, requests that arrive during a turn, and crashes inside a commit.
 */

import assert from 'node:assert';

export const RULES = {
  attempts: 3,
  deadline: 6,
  /** The wait after an attempt without progress, and how many such attempts stop the work. */
  backoff: 1,
  stalls: 2,
  /** Unusable answers from one writer or verifier. */
  tries: 3,
  verificationsPerAttempt: 3,
  pinNudges: 3,
};

type Card = { draft: number; needsAttestation: boolean };
type Wait = 'external' | 'attestation' | 'allowance' | 'deadline';
type Ending = 'completed' | 'failed' | 'cancelled' | 'closed_incomplete';
type State = 'in_progress' | 'verifying' | 'open' | 'escalated' | 'paused' | Wait | Ending;

const UNDER_WAY = ['in_progress', 'verifying', 'open'];
const WAITS = ['external', 'attestation', 'allowance', 'deadline'];
const ENDINGS = ['completed', 'failed', 'cancelled', 'closed_incomplete'];

export class Commitment {
  state: State = 'in_progress';
  card: Card | null = null;
  isWaived = false;
  isAmending = false;
  /** How many of the requester's messages have been put to a writer, and how many one has read. */
  asked: number;
  read: number;
  attempts = 1;
  allowance = RULES.attempts;
  deadline: number;
  readyAt = 0;

  /** The verification that is running. A write makes it void; an answer gives it more to see. */
  verification: { isVoid: boolean; hasSeenAll: boolean } | null = null;
  /** What the last verdict calls for, for as long as another could tell nothing new. */
  verdict: 'more work' | 'attestation' | null = null;
  verifications = 0;
  unusableAnswers = 0;

  /** Whether an attempt has ended and has yet to be judged. */
  isUnjudged = false;
  hasChosenToWait = false;
  needsPerson = false;
  everPassed = new Set<string>();
  hasProgressed = false;
  stalls = 0;

  constructor(
    readonly conversation: Conversation,
    readonly key: string,
  ) {
    this.deadline = this.now + RULES.deadline;
    this.asked = this.read = conversation.messages;
  }

  get now() {
    return this.conversation.agent.now;
  }

  is(...states: string[]) {
    return states.includes(this.state);
  }

  get isClosed() {
    return this.is(...ENDINGS);
  }

  /** The pin rule. Nothing else bears on a commitment's pin. */
  get isPinned() {
    return this.card !== null && !this.isClosed;
  }

  get hasWriter() {
    return !this.isClosed && (!this.card || this.isAmending);
  }

  get status() {
    if (this.is(...WAITS)) return `waiting on ${this.state}`;
    if (!this.is(...UNDER_WAY)) return this.state;
    if (this.hasWriter) return 'drafting';
    return this.verification ? 'verifying' : this.state;
  }

  get isReady() {
    return this.is('open') && !this.isAmending && this.now >= this.readyAt;
  }

  /** A turn that loses its last commitment is stopped, unless it is `spared`. */
  enter(state: State, { spared = false } = {}) {
    if (this.verification && state !== 'verifying') {
      this.verification = null;
      this.verifications--;
    }
    this.state = state;

    const { turn } = this.conversation;
    if (turn?.owns.delete(this) && turn.owns.size === 0 && !spared) this.conversation.turn = null;
  }

  /** Where work goes after an attempt or a wait. The first reason that holds decides. */
  moveOn() {
    if (this.needsPerson) this.enter('escalated');
    else if (this.now >= this.deadline) this.enter('deadline');
    else if (this.hasChosenToWait) {
      this.isUnjudged = false;
      this.enter('external');
    } else if (this.isUnjudged) {
      this.enter('verifying');
      this.judge();
    } else if (this.verdict === 'attestation') this.enter('attestation');
    else if (this.attempts >= this.allowance) this.enter('allowance');
    else {
      this.readyAt = this.now + (this.stalls > 0 ? RULES.backoff : 0);
      this.enter('open');
    }
  }

  timePasses() {
    if (this.now < this.deadline || !this.is(...UNDER_WAY, 'external')) return;
    this.isUnjudged ||= this.is('in_progress');
    this.enter('deadline');
  }

  // What the agent does. None of it closes anything.

  beginAttempt() {
    assert(this.isReady, `${this.key} was attempted while it was not ready.`);
    this.state = 'in_progress';
    this.attempts++;
    this.verdict = null;
    this.verifications = 0;
    this.hasProgressed = false;
  }

  write() {
    if (this.verification) this.verification.isVoid = true;
    this.verdict = null;
  }

  askForVerdict() {
    if (this.hasWriter || this.verification || this.verdict || this.needsPerson) return;
    if (this.verifications >= RULES.verificationsPerAttempt) return;
    this.verification = { isVoid: false, hasSeenAll: true };
    this.verifications++;
    this.unusableAnswers = 0;
  }

  /** It takes words from the requester that no writer has had. */
  askForAmendment() {
    const { agent, messages, turn } = this.conversation;
    if (agent.isOff || this.asked === messages || !(turn.isAnswer || turn.owns.has(this))) return;
    this.asked = messages;
    this.isAmending = this.card !== null;
    this.unusableAnswers = 0;
    if (this.verification) this.verifications--;
    this.verification = null;
  }

  endAttempt() {
    if (this.verification) this.verification.hasSeenAll = false;
    if (this.verdict === 'more work') this.verdict = null;
    this.isUnjudged = true;
    this.moveOn();
  }

  // What its writer and verifier do.

  receiveCard(card: Card) {
    const isNewVersion = this.card !== null && this.card !== card;
    this.card = card;
    this.read = this.asked;
    this.isAmending = false;
    if (isNewVersion) this.newVersion();
    else this.judge();
  }

  receiveWithdrawal() {
    this.enter('cancelled', { spared: true });
  }

  /** No verdict outlasts its version, and the work is judged again as it stands. */
  newVersion() {
    Object.assign(this, { verification: null, verdict: null, verifications: 0, stalls: 0 });
    this.everPassed.clear();
    this.hasProgressed = true;
    if (this.is('in_progress')) return;

    this.isUnjudged = true;
    if (this.is('external')) this.hasChosenToWait = false;
    if (this.is('escalated')) this.needsPerson = false;
    if (!this.is('paused', 'deadline')) this.moveOn();
  }

  receiveUnusableAnswer() {
    if (++this.unusableAnswers < RULES.tries) return;
    if (!this.card) return this.enter('failed', { spared: true });
    if (this.isAmending) {
      this.isAmending = false;
      return this.judge();
    }

    this.verification = null;
    this.verifications--;
    this.needsPerson = true;
    if (this.is('verifying')) this.moveOn();
  }

  /** With `attest`, the only way to `completed`. */
  receiveVerdict(reported: string[]) {
    const passed = reported.filter((id) => id !== 'b' || !this.isWaived);
    const { isVoid, hasSeenAll } = this.verification;
    this.verification = null;
    // The requester has said something that may change the work, which is no fault of the agent's.
    if (this.conversation.turn?.isUncommittedAnswer && this.read < this.conversation.messages) {
      this.isUnjudged = false;
      return this.moveOn();
    }
    if (isVoid) return this.judge();

    const hasPassed = passed.includes('a') && (passed.includes('b') || this.isWaived);
    if (hasPassed && !this.card.needsAttestation) return this.enter('completed', { spared: true });

    if (hasPassed) this.verdict = 'attestation';
    else if (hasSeenAll) this.verdict = 'more work';
    for (const criterion of passed.filter((id) => !this.everPassed.has(id))) {
      this.everPassed.add(criterion);
      this.hasProgressed = true;
      this.stalls = 0;
    }
    this.judge();
  }

  /** An attempt that has ended is verified, whether or not the agent asked. */
  judge() {
    if (!this.is('verifying') || this.hasWriter) return;
    this.askForVerdict();
    if (this.verification) return;

    const hasStalled = !this.hasProgressed && this.verdict !== 'attestation';
    if (hasStalled && ++this.stalls >= RULES.stalls) this.needsPerson = true;
    this.isUnjudged = false;
    this.moveOn();
  }

  // What an operator does to open work. One that returns false is refused.

  resume() {
    if (!this.is('escalated', 'external')) return false;
    if (!this.isUnjudged && this.attempts >= this.allowance) return false;

    if (this.is('external')) this.hasChosenToWait = false;
    else Object.assign(this, { needsPerson: false, stalls: 0, verifications: 0 });
    this.moveOn();
  }

  attest(isAccepted: boolean) {
    if (!this.is('attestation') || this.isAmending) return false;
    if (isAccepted) return this.enter('completed');
    this.verdict = null;
    this.moveOn();
  }

  waive() {
    if (!this.card || this.isWaived) return false;
    this.isWaived = true;
    this.unusableAnswers = 0;
    this.newVersion();
  }

  raiseAllowance() {
    this.allowance++;
    if (this.is('allowance')) this.moveOn();
  }

  moveDeadline() {
    this.deadline = this.now + RULES.deadline;
    if (this.is('deadline')) this.moveOn();
  }
}

export class Conversation {
  /** Open and closed, oldest first. */
  commitments: Commitment[] = [];
  ordinaryPins = new Map<string, string>();
  messages = 0;
  hasPinned = false;
  pinNudges = 0;
  turn: { owns: Set<Commitment>; isAnswer?: boolean; isUncommittedAnswer?: boolean } | null = null;

  constructor(
    readonly agent: Agent,
    readonly name: string,
  ) {}

  get open() {
    return this.commitments.filter(({ isClosed }) => !isClosed);
  }

  // A turn begins for one of three reasons. The host picks among the last two, and may not idle
  // while a commitment is ready.

  receiveMessage() {
    this.messages++;
    this.turn = { owns: new Set(), isAnswer: true, isUncommittedAnswer: true };
    this.pinNudges = 0;
  }

  attempt(commitment: Commitment) {
    assert(!this.turn, `${commitment.key} was attempted during another turn.`);
    commitment.beginAttempt();
    this.turn = { owns: new Set([commitment]) };
  }

  nudgeAboutPins() {
    const isFree = !this.open.some((commitment) => commitment.is(...UNDER_WAY));
    const isDue = isFree && this.hasPinned && this.pinNudges++ < RULES.pinNudges;
    assert(isDue, 'The agent was called for no reason.');
    this.hasPinned = false;
    this.turn = { owns: new Set() };
  }

  // What the agent does in a turn.

  commit(key: string) {
    if (this.agent.isOff || this.open.some((commitment) => commitment.key === key)) return;
    const commitment = new Commitment(this, key);
    this.commitments.push(commitment);
    this.turn.owns.add(commitment);
    this.turn.isUncommittedAnswer = false;
  }

  pin(key: string, body: string) {
    if (/^\s*commitment\s*:/i.test(key)) return;
    this.hasPinned ||= this.ordinaryPins.get(key) !== body;
    this.ordinaryPins.set(key, body);
  }

  endTurn() {
    const { owns } = this.turn;
    this.turn = null;
    for (const commitment of owns) commitment.endAttempt();
  }

  // What the requester can order.

  stop() {
    this.turn = null;
    this.hasPinned = false;
    for (const commitment of this.open.filter((one) => one.is(...UNDER_WAY) || one.isAmending)) {
      commitment.isAmending = false;
      if (commitment.is('paused')) continue;
      commitment.needsPerson = true;
      commitment.enter('escalated');
    }
  }

  clear() {
    this.turn = null;
    this.hasPinned = false;
    this.ordinaryPins.clear();
    for (const commitment of this.open) commitment.enter('cancelled');
  }
}

/** Agents share nothing. Conversations share only what is here. */
export class Agent {
  now = 0;
  isOff = false;
  conversations: Conversation[];

  constructor(
    readonly id: string,
    names: string[],
  ) {
    this.conversations = names.map((name) => new Conversation(this, name));
  }

  get open() {
    return this.conversations.flatMap(({ open }) => open);
  }

  timePasses(minutes: number) {
    this.now += minutes;
    for (const commitment of this.open) commitment.timePasses();
  }

  signal() {
    for (const commitment of this.open) {
      commitment.hasChosenToWait = false;
      if (commitment.is('external')) commitment.moveOn();
    }
  }

  switchCommitments() {
    this.isOff = !this.isOff;
    for (const commitment of this.open) {
      if (this.isOff)
        commitment.enter('paused', { spared: commitment.conversation.turn?.isAnswer });
      else commitment.moveOn();
    }
  }
}
