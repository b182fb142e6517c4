/** An agent's tools for commitments. None takes criteria, and none can complete anything. */

import { z } from 'zod';
import { LIMITS } from '../../kernel/limits.ts';
import { isRefusal, type Refusal, refuse } from '../../kernel/refusal.ts';
import { must } from '../../kernel/tables.ts';
import { textSchema } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { toolCheckSchema } from '../../pins/checks.ts';
import { commitmentKey } from '../../pins/keys.ts';
import { renderVerdict } from '../../pins/render.ts';
import { lastVerdictOf } from '../../pins/stored.ts';
import { type Due, describeDue } from '../../time/due.ts';
import { futureTime } from '../../time/future.ts';
import { zoneAndLocaleOf } from '../../time/zone.ts';
import { type Attempter, openCommitment, startAttempt } from '../commitment/admission.ts';
import { makeTimeAfter } from '../commitment/deadline.ts';
import { hasOpenCalls, verdictStands } from '../commitment/evidence.ts';
import { requestersWords } from '../commitment/words.ts';
import { setHearing, wordsSince } from '../prompts/later-words.ts';
import { checkProblem } from '../protocols/check-problem.ts';
import type { CommitmentContext } from '../protocols/commitment.ts';
import { hostTool } from '../protocols/host-tool.ts';
import { mayUse } from '../protocols/named-helpers.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { CHOSEN_WAITS } from '../protocols/waits.ts';
import { keepAnswer } from '../tables/answers.ts';
import { takenBy } from '../tables/messages.ts';
import { occasionOf } from './occasion.ts';

export function findOpen(
  tx: AgentTransaction,
  { conversation }: TurnContext,
  given: string,
): CommitmentContext | Refusal {
  const key = commitmentKey(given);
  if (typeof key !== 'string') return key;

  const row = tx.get('commitments', { conversation, closedAt: null, key });
  const commitment = row && tx.peek('commitment', row.id);
  return (
    commitment?.context ??
    refuse('not_found', `${key} is not open here. Use a key from your register, or commit first.`)
  );
}

function findOwned(
  tx: AgentTransaction,
  turn: TurnContext,
  given: string,
): CommitmentContext | Refusal {
  const commitment = findOpen(tx, turn, given);
  if (isRefusal(commitment) || turn.owns.includes(commitment.id)) return commitment;
  return refuse(
    'not_allowed',
    `This turn is not an attempt at ${commitment.key}. The host will bring it back to you; ` +
      'if its requester is asking for it now, call resume_commitment first.',
  );
}

/** The key under which the turn's only request came with its own terms, which a second commitment would escape. */
function coveringCommitment(
  tx: AgentTransaction,
  { id, origin, message, owns }: TurnContext,
): string | undefined {
  const [commitment] = owns;
  if (!commitment) return undefined;

  const asked = tx.get('messages', { conversation: origin, role: 'user', id: message });
  return asked?.extra?.work && takenBy(tx, id).every((taken) => taken.id === message)
    ? tx.peek('commitment', commitment)?.context.key
    : undefined;
}

function attempter({ id, role }: TurnContext): Attempter {
  return { id, role: role === 'helper' ? role : 'agent' };
}

export const commitTool = hostTool({
  name: 'commit',
  description: 'Take on work that was asked of you.',
  input: z.object({
    key: z.string().describe('Such as fix-login'),
    description: textSchema(LIMITS.pinBytes).describe('The outcome asked for, complete in itself'),
    due: z.string().optional().describe('Only if one was given, in their words'),
  }),
  run(tx, turn, { key: given, description, due }) {
    const key = commitmentKey(given);
    if (typeof key !== 'string') return key;
    const deadline = due?.trim() ? futureTime('due', due, tx.now, occasionOf(tx, turn)) : undefined;
    if (isRefusal(deadline)) return deadline;

    const covering = coveringCommitment(tx, turn);
    if (covering && covering !== key) {
      return {
        key: covering,
        status: 'in_progress',
        next: 'The host has already committed you to this request, under this key. Do the work now.',
      };
    }

    // Only a person's request earns a fresh allowance. Work that work begets is paid for by it.
    const { isAwaited, words, heard } = requestersWords(tx, turn);
    const isBegotten =
      !isAwaited &&
      (turn.role === 'helper' || turn.accounts.some((id) => tx.get('commitments', { id })));

    const { conversation, origin, sender, message } = turn;
    const budget = openCommitment(
      tx,
      {
        key,
        conversation,
        origin,
        sender,
        message,
        request: { description, heard, words: words.length > 0 ? words : [description] },
        sponsors: isBegotten ? turn.accounts : [],
        deadline: deadline?.at,
      },
      attempter(turn),
    );
    if (isRefusal(budget)) return budget;

    // What the requester said before this work existed is not about it.
    const read = isAwaited ? undefined : wordsSince(tx, turn, heard).at(-1)?.ordinal;
    if (read) setHearing(tx, { id: budget.commitment, origin }, { read, asked: read });

    tx.send('turn', turn.id, { type: 'commitment.joined', budget });
    return {
      key,
      status: 'drafting',
      ...(deadline && { due: describeDue(deadline) }),
      next: 'Do the work now. It is verified when you end your turn.',
    };
  },
});

export const verifyTool = hostTool({
  name: 'verify_commitment',
  description: 'Get an early verdict. Seldom needed.',
  input: z.object({ key: z.string() }),
  run(tx, turn, { key }) {
    const commitment = findOwned(tx, turn, key);
    if (isRefusal(commitment)) return commitment;

    const state = must(tx.peek('commitment', commitment.id), 'The commitment');
    const later = 'It will be verified when you end your turn.';
    if (!state.hasTag('pinned'))
      return { status: 'drafting', next: `Its criteria are not written yet. ${later}` };
    if (state.hasTag('amending'))
      return { status: 'amending', next: `Its criteria are being amended. ${later}` };
    if (state.hasTag('verifying'))
      return {
        status: 'verifying',
        next: 'A verifier is already at work. End your turn to wait for it.',
      };
    if (hasOpenCalls(commitment))
      return { status: 'waiting', next: 'A call of yours has no result yet. End your turn.' };
    if (verdictStands(commitment)) {
      const findings = renderVerdict(lastVerdictOf(tx, commitment.id));
      return { status: 'not_passed', findings, next: 'Nothing has changed since this verdict.' };
    }
    if (!state.can({ type: 'verification.asked' })) {
      return refuse(
        'verification_limit',
        'This attempt can have no more verifications. End your turn.',
      );
    }

    tx.send('commitment', commitment.id, { type: 'verification.asked' });
    return { status: 'verifying', next: 'End your turn to wait for the verdict.' };
  },
});

/** An agent that runs elsewhere has no final answer in the host, so it hands one in. */
export const submitTool = hostTool({
  name: 'submit_answer',
  description:
    'Give the verifier your answer for a commitment, in place of any earlier one. It counts only where ' +
    'the text is itself what was asked for. Saying that you did something is not evidence.',
  input: z.object({ key: z.string(), text: textSchema(LIMITS.messageBytes) }),
  run(tx, turn, { key, text }) {
    const commitment = findOwned(tx, turn, key);
    if (isRefusal(commitment)) return commitment;

    keepAnswer(tx, commitment, { text, delivered: true, attempt: commitment.attempts });
    // As after a write, a verdict that is being made on the old answer must not count.
    for (const state of ['writing', null] as const)
      tx.send('commitment', commitment.id, { type: 'call.changed', call: turn.id, state });
    return { key: commitment.key, status: 'submitted' };
  },
});

/** "Due in 2h" and "wait 2h" are one moment, though the first counts from the message and the second from now. */
function endOfWait(
  tx: AgentTransaction,
  turn: TurnContext,
  { sender, deadline }: CommitmentContext,
  until: string,
): Due | Refusal {
  const time = futureTime('until', until, tx.now, zoneAndLocaleOf(tx.settings, sender));
  if (isRefusal(time) || time.at <= deadline) return time;
  const asSaid = futureTime('until', until, tx.now, occasionOf(tx, turn));
  return !isRefusal(asSaid) && asSaid.at === deadline ? asSaid : time;
}

export const waitTool = hostTool({
  name: 'wait_on',
  description:
    'Record what blocks a commitment, then end your turn; you will be woken. human_input and access need a question for the requester; external needs until, check or signal.',
  input: z.object({
    key: z.string(),
    reason: z.enum(CHOSEN_WAITS),
    question: z.string().trim().max(4_000).optional(),
    until: z
      .string()
      .optional()
      .describe('Such as: in 10m, Monday at 9am. A day alone means its end'),
    check: toolCheckSchema.optional().describe('Polled until it passes'),
    signal: z
      .string()
      .trim()
      .max(LIMITS.keyCharacters)
      .optional()
      .describe('Sent by an outside system'),
  }),
  run(tx, turn, { key, reason, question, until, check, signal }) {
    const commitment = findOwned(tx, turn, key);
    if (isRefusal(commitment)) return commitment;

    const isExternal = reason === 'external';
    if (!isExternal && !question)
      return refuse('invalid_input', 'question: say what you need from the requester.');
    if (isExternal && !until && !check && !signal) {
      return refuse(
        'invalid_input',
        'An external wait needs until, check or signal, so that something can end it.',
      );
    }
    const time = isExternal && until ? endOfWait(tx, turn, commitment, until) : undefined;
    if (isRefusal(time)) return time;
    if (isExternal && check && !mayUse(tx, turn.conversation, check.tool))
      return refuse('invalid_input', 'check: it must use a tool that you have.');
    const problem = isExternal && check && checkProblem(tx, check);
    if (problem) return refuse('invalid_input', `check: ${problem}`);
    const tooLate = time && makeTimeAfter(tx, commitment, time);
    if (tooLate) return tooLate;

    const wait = {
      reason,
      question: question || null,
      until: time?.at ?? null,
      check: (isExternal && check) || null,
      signal: (isExternal && signal) || null,
    };
    tx.send('commitment', commitment.id, { type: 'wait.chosen', wait });
    return {
      key: commitment.key,
      status: 'waiting',
      ...(time && { until: describeDue(time) }),
      next: 'End your turn now.',
    };
  },
});

export const resumeTool = hostTool({
  name: 'resume_commitment',
  description: "Take up an open or escalated commitment on its requester's new direction.",
  input: z.object({ key: z.string() }),
  run(tx, turn, { key }) {
    const commitment = findOpen(tx, turn, key);
    if (isRefusal(commitment)) return commitment;
    if (turn.owns.includes(commitment.id)) return { key: commitment.key, status: 'in_progress' };
    if (turn.cause !== 'message' || turn.sender !== commitment.sender) {
      return refuse(
        'forbidden',
        `Only a message from its requester can resume ${commitment.key}. Leave it as it is.`,
      );
    }
    if (tx.get('commitment_turns', { commitment: commitment.id, turn: turn.id })) {
      return refuse(
        'not_allowed',
        `This turn has had its attempt at ${commitment.key}. End your turn.`,
      );
    }

    const budget = startAttempt(tx, commitment.id, attempter(turn));
    if (isRefusal(budget)) return budget;
    tx.send('turn', turn.id, { type: 'commitment.joined', budget });
    return { key: commitment.key, status: 'in_progress' };
  },
});
