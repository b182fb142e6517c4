/** A person's message comes in: it is checked, stored, and then run as a command or queued. */

import { z } from 'zod';
import { UNFINISHED } from '../../kernel/documents.ts';
import { jsonSchema } from '../../kernel/json.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { isRefusal, type Refusal, refuse } from '../../kernel/refusal.ts';
import { atOnce, type Sliced } from '../../kernel/slices.ts';
import { fitsBytes, textSchema, wellFormed } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { suppliedCardSchema } from '../../pins/cards.ts';
import { checkSchema, isCommand } from '../../pins/checks.ts';
import { commitmentKey, keyFromWords } from '../../pins/keys.ts';
import { futureTime } from '../../time/future.ts';
import { zoneAndLocaleOf } from '../../time/zone.ts';
import { unjudgeable } from '../commitment/admission.ts';
import { declineProposal } from '../commitment/batch.ts';
import { attachmentsSchema, type Upload } from '../protocols/attachments.ts';
import { checkProblem } from '../protocols/check-problem.ts';
import { externalSilenceMs } from '../protocols/feature.ts';
import type { Work } from '../protocols/rows.ts';
import { grantSchema } from '../protocols/settings.ts';
import { attach, attaching, referenceTo, removeUnfinished } from '../tables/attachments.ts';
import { isIn } from '../tables/audience.ts';
import { startConversation, withMembers } from '../tables/conversations.ts';
import { post } from '../tables/messages.ts';
import { answerCommand, commandIn, mayNotDecide } from './commands.ts';
import { commandMeant } from './plain-answers.ts';
import { addressing, enqueue } from './queue.ts';
import { historySchema, seed } from './seed.ts';

export const nameSchema = z
  .string()
  .min(1, { error: 'must not be empty' })
  .max(LIMITS.idCharacters, { error: `must be at most ${LIMITS.idCharacters} characters` })
  .refine((name) => wellFormed(name) === name, { error: 'must be well-formed Unicode' });

/** Terms that make the message a commitment from the start. The agent has no say in them. */
const termsSchema = z.strictObject({
  key: z.string().optional(),
  checks: z.array(checkSchema).max(LIMITS.criteria).optional(),
  protect: z.array(z.string().min(1)).max(100).optional(),
  allowance: grantSchema.optional(),
  deadline: z.string().optional(),
  review: z.string().optional(),
  /** Notes the workspace first even if nothing guards it, so that its changes can be listed. */
  trackChanges: z.boolean().optional(),
});

function small<Schema extends z.ZodType>(schema: Schema): Schema {
  return schema.refine((value) => fitsBytes(JSON.stringify(value), LIMITS.messageBytes), {
    error: `must be at most ${LIMITS.messageBytes / 1024} KB as JSON`,
    params: { code: 'too_large' },
  });
}

export const messageSchema = z.strictObject({
  id: nameSchema,
  conversation: nameSchema,
  from: nameSchema,
  text: textSchema(LIMITS.messageBytes).transform(wellFormed),
  /** The id of the notice whose question this answers. Without it, the latest question is meant. */
  replyTo: z.string().max(1_024).optional(),
  /** The id of the sender's earlier message whose work this one directs, so that its turn is an attempt at it. */
  steers: nameSchema.optional(),
  /** For a new conversation: who else may take part. `*` stands for everyone. */
  audience: z.array(nameSchema).max(10_000).optional(),
  /** For a new conversation: the connector through which its replies and notices are sent. */
  connector: z.string().optional(),
  /**
   * Whether it is meant for the agent. `no` is only recorded. `maybe`, for a bare use of the agent's
   * name, is for a feature to decide. Default `yes`.
   */
  addressed: z.enum(['yes', 'maybe', 'no']).optional(),
  /** With `connector`: who can read the conversation now, by the platform's word. It replaces the audience. */
  members: z.array(nameSchema).max(10_000).optional(),
  /** Images and PDFs. Any other file, or a plain name, is only named to the model. */
  attachments: attachmentsSchema.optional(),
  /** Makes the message a commitment with these criteria, so that no writer is called. */
  card: suppliedCardSchema.optional(),
  commit: termsSchema.optional(),
  /** For a new conversation: what was said in it before, oldest first. None of it is answered or sent. */
  history: historySchema(nameSchema).optional(),
  /** Handed to tools, and never shown to a model. */
  context: small(jsonSchema).optional(),
  /** A JSON Schema for the value that the outcome is to have. */
  output: small(z.record(z.string(), jsonSchema, { error: 'must be a JSON Schema' })).optional(),
  /** `false` refuses it if it would approve, deny or confirm, as where `from` is not proved. */
  mayDecide: z.boolean().optional(),
});

export type Message = Omit<z.output<typeof messageSchema>, 'attachments'> & {
  attachments?: (string | Upload)[];
};

function workIn(
  tx: AgentTransaction,
  { card, commit, from, text }: Message,
): Work | Refusal | undefined {
  if (!card && !commit) return undefined;
  const { checks = [], protect = [], allowance, deadline, review } = commit ?? {};
  if (!tx.settings.commitments) {
    return refuse(
      'unprocessable',
      'Commitments are off for this agent. Turn them on, or leave out card and commit.',
    );
  }
  if (allowance?.cost !== undefined && !tx.settings.prices) {
    return refuse(
      'unprocessable',
      "commit.allowance.cost: a cap in money needs prices in the agent's settings.",
    );
  }

  const refusal = unjudgeable(tx, { card, checks });
  if (refusal) return refusal;

  const allChecks = [...checks, ...(card?.criteria.flatMap(({ check }) => check ?? []) ?? [])];
  if (!tx.hasWorkspace && (protect.length > 0 || allChecks.some(isCommand))) {
    return refuse(
      'unprocessable',
      'Command checks and protect need a workspace. Give the agent one.',
    );
  }
  for (const check of allChecks) {
    const problem = checkProblem(tx, check);
    if (problem) return refuse('unprocessable', `check: ${problem}`);
  }

  const key = commitmentKey(commit?.key ?? card?.key ?? keyFromWords(card?.summary || text));
  if (typeof key !== 'string') return key;
  const place = zoneAndLocaleOf(tx.settings, from);
  const due =
    deadline === undefined ? undefined : futureTime('commit.deadline', deadline, tx.now, place);
  if (isRefusal(due)) return due;
  const reviewAt =
    review === undefined ? undefined : futureTime('commit.review', review, tx.now, place);
  if (isRefusal(reviewAt)) return reviewAt;

  const times = { deadline: due?.at, reviewAt: reviewAt?.at };
  return { key, card, checks, protect, allowance, ...times, trackChanges: commit?.trackChanges };
}

/**
 * Gives the conversation's own id. A message that is already there changes nothing. It pauses after
 * its checks, so no other step of the agent may come between.
 */
export function* acceptMessage(
  tx: AgentTransaction,
  message: Message,
): Sliced<{ conversation: string; duplicate: boolean } | Refusal> {
  const { id, from, text, context, replyTo, steers, output } = message;
  const attachments = message.attachments?.filter((one) => typeof one === 'string');
  const members = message.members && [...new Set([from, ...message.members])];
  const known = tx.get('conversations', { agent: tx.agent, name: message.conversation });

  if (members && message.connector === undefined) {
    return refuse('invalid_input', 'members: needs connector. Give audience instead.');
  }
  if (known) {
    const conversation = known.id;
    if ((members || known.connector) && known.connector !== message.connector) {
      const home = known.connector ? `on "${known.connector}"` : 'on no platform';
      return refuse('forbidden', `connector: this conversation lives ${home}. Write to it there.`);
    }
    if (!members && !isIn(known, from)) {
      return refuse(
        'forbidden',
        `from: "${from}" is not in this conversation's audience. Use another conversation.`,
      );
    }
    const first = tx.get('messages', { conversation, role: 'user', id });
    if (first && output && !first.extra?.output && first.state !== 'withheld')
      return refuse('not_allowed', 'output: this id was first asked without one. Use a new id.');
    if (first) return { conversation, duplicate: true };
    if (!tx.peek('conversation', conversation)) {
      return refuse(
        'not_allowed',
        'This conversation is set aside: see health. Use another conversation.',
      );
    }
  }

  if (message.connector !== undefined && !tx.connectors.includes(message.connector)) {
    return refuse(
      'unprocessable',
      `connector: there is no "${message.connector}". There are: ${tx.connectors.join(', ') || 'none'}.`,
    );
  }

  if (output && externalSilenceMs(tx) !== undefined) {
    return refuse('unprocessable', 'output: an agent that calls in from outside cannot give one.');
  }

  const isFull =
    known &&
    tx.count('inbox', { conversation: known.id, kind: 'message' }) +
      tx.count('inbox', { conversation: known.id, kind: 'held' }) >=
      LIMITS.queuedMessages;
  const hasTerms = message.card !== undefined || message.commit !== undefined;
  const meant = known && !hasTerms ? commandMeant(tx, known.id, message) : undefined;
  const addressed = hasTerms || meant ? 'yes' : addressing(tx, known?.id ?? '', message);
  const command = addressed === 'yes' && !hasTerms ? commandIn(tx, meant ?? text) : undefined;
  if (command?.decides && message.mayDecide === false) return mayNotDecide(from);
  if (isFull && !command && addressed !== 'no') {
    return refuse(
      'queue_full',
      `${LIMITS.queuedMessages} messages are waiting in this conversation. Send it again later.`,
    );
  }
  const work = workIn(tx, message);
  if (isRefusal(work)) return work;

  const uploads = message.attachments?.filter((one) => typeof one !== 'string') ?? [];
  if (uploads.length > 0)
    yield* attaching(tx, { origin: UNFINISHED, ordinal: tx.nextOrdinal() }, uploads);
  const row = known
    ? yield* withMembers(tx, known, members)
    : startConversation(tx, { ...message, audience: members ?? message.audience });
  const conversation = row.id;
  if (!known && message.history) seed(tx, conversation, from, message.history);
  const hasExtra = work || output || context !== undefined || attachments?.length || steers;
  const stored = post(tx, {
    conversation,
    role: 'user',
    id,
    text,
    sender: from,
    state: 'queued',
    extra: hasExtra ? { work, context, attachments, steers, output } : null,
  });
  attach(tx, { origin: conversation, ordinal: stored.ordinal }, uploads.map(referenceTo));
  if (uploads.length > 0) atOnce(removeUnfinished(tx));

  if (command) {
    answerCommand(tx, stored, command.run(tx, row, from, command.argument));
  } else {
    if (known && addressed !== 'no') declineProposal(tx, conversation, from);
    enqueue(tx, stored, { addressed, replyTo });
  }
  return { conversation, duplicate: false };
}
