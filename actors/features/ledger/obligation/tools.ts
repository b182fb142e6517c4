/** An agent's tools for the ledger. What it may not see is answered for as if it did not exist. */

import { z } from 'zod';
import type { Attribution } from '../../../core/protocols/commitment.ts';
import { externalSilenceMs } from '../../../core/protocols/feature.ts';
import { hostTool } from '../../../core/protocols/host-tool.ts';
import type { TurnContext } from '../../../core/protocols/turn.ts';
import { occasionOf } from '../../../core/tools/occasion.ts';
import type { Json } from '../../../kernel/json.ts';
import { isRefusal, type Refusal, refuse } from '../../../kernel/refusal.ts';
import { atOnce, collect, rowsOf } from '../../../kernel/slices.ts';
import { headline } from '../../../kernel/text.ts';
import type { AgentReader, AgentTransaction } from '../../../kernel/transaction.ts';
import { describeDue } from '../../../time/due.ts';
import { inZone } from '../../../time/zone.ts';
import * as decisions from './decisions.ts';
import { dueIds, forAgent, type Listed, matcher, urgencyOf } from './due-list.ts';
import { recordExposure } from './exposures.ts';
import type { ObligationRow } from './kinds.ts';
import { LEDGER } from './limits.ts';
import { isWithheld, OPEN_STATUSES, PROVENANCES } from './protocol.ts';
import { draftOf, record, successorOf, supersede } from './record.ts';
import * as terms from './terms.ts';
import { keepingZone, readDue, type Speaker } from './when.ts';

const PAGE_ROWS = 25;

const decisionFields = {
  id: z.string().trim(),
  reason: terms.statementSchema.describe('Who said so, or what you saw'),
  version: terms.versionSchema,
};

export function keepsLedger(reader: AgentReader): boolean {
  return reader.settings.obligations.tools || externalSilenceMs(reader) !== undefined;
}

/** An agent that runs elsewhere speaks for its user whenever it calls. */
function hasPerson({ cause, silenceMs }: TurnContext): boolean {
  return cause === 'message' || silenceMs !== undefined;
}

export function signed(tx: AgentTransaction, turn: TurnContext, reason: string): Attribution {
  return { by: `agent ${tx.agent}${hasPerson(turn) ? ` for ${turn.sender}` : ''}`, reason };
}

function speakerIn(tx: AgentTransaction, turn: TurnContext): Speaker {
  return { ...occasionOf(tx, turn), name: turn.sender };
}

/** Each occurrence that the host acts on gets a fresh allowance, which a model alone cannot grant. */
function actRefusal(tx: AgentTransaction, turn: TurnContext): Refusal | undefined {
  if (tx.settings.obligations.agentMayAct && hasPerson(turn)) return undefined;
  return refuse(
    'forbidden',
    tx.settings.obligations.agentMayAct
      ? 'What is marked act can be recorded or changed only while a person is asking you to.'
      : 'Only an operator can record or change what is marked act. Tell the person so.',
  );
}

function changeable(tx: AgentTransaction, turn: TurnContext, id: string): ObligationRow | Refusal {
  const row = tx.get('obligations', { id, agent: tx.agent });
  const isAtHand =
    keepsLedger(tx) || tx.get('obligation_exposures', { obligation: id, turn: turn.id });
  if (!row || !isAtHand || !forAgent(tx, turn.origin)(row)) {
    return refuse(
      'not_found',
      `There is no obligation "${headline(id, 80)}" here. Use an id that you were shown.`,
    );
  }
  if (row.reminder) return refuse('forbidden', `${id} is a reminder. Change it with reminders.`);
  if (!row.act) return row;
  // Changing it would end its commitment, which nothing that an agent calls may do.
  if (row.closedAt === null && row.commitment !== null) {
    return refuse(
      'forbidden',
      `${id} has a commitment open. Only a verdict or a person ends that.`,
    );
  }
  return actRefusal(tx, turn) ?? row;
}

function summarise(
  tx: AgentTransaction,
  turn: TurnContext,
  row: ObligationRow,
): Record<string, Json> {
  const { id, status, version, statement, kind, owedBy, owedTo, due, schedule, premises } = row;
  recordExposure(tx, turn, row);
  return {
    ...{ id, status, version, statement, kind, owedBy, owedTo },
    due: due && describeDue(due),
    ...(row.closedAt === null && { urgency: urgencyOf(row, tx.now) }),
    ...(schedule && due && { rrule: schedule.rule, occurrence: inZone(due.at, due.timeZone) }),
    ...(row.reminder && { reminder: true }),
    ...(row.act && { act: true }),
    ...(premises.length > 0 && { premises: premises.map((premise) => ({ ...premise })) }),
  };
}

export const recordTool = hostTool({
  name: 'record_obligation',
  description:
    'Put on the ledger something that one party owes another, now or on a schedule. Nothing is sent. ' +
    'Tell the person the due that comes back. For work that you are to do now, use commit instead.',
  input: z.object({
    ...terms.termsFields,
    provenance: z
      .enum(PROVENANCES)
      .default('user_directed')
      .describe(
        'The person told you to record it, you read it somewhere, or it is your own promise',
      ),
    passage: terms
      .lineSchema(LEDGER.passageCharacters)
      .optional()
      .describe('For source_observed: the words that you read'),
    supersedes: z.string().optional().describe('The id of an obligation that this one replaces'),
    force_terminate: terms.forceSchema,
  }),
  run(tx, turn, { provenance, passage, supersedes, force_terminate, ...said }) {
    const old = supersedes ? changeable(tx, turn, supersedes) : undefined;
    if (isRefusal(old)) return old;
    const refusal = said.act ? actRefusal(tx, turn) : undefined;
    if (refusal) return refusal;

    // What a model says it read, or says it was told with nobody there, has only its word behind it.
    const trusted =
      provenance === 'user_directed' ? hasPerson(turn) : provenance !== 'source_observed';
    const source = { provenance, passage, trusted };
    const speaker = speakerIn(tx, turn);
    const draft = old
      ? successorOf(tx, old, said, source, speaker)
      : draftOf(tx, said, source, speaker);
    if (isRefusal(draft)) return draft;

    const home = { origin: turn.origin, requester: turn.sender, turn: turn.id };
    const who = signed(tx, turn, old ? `it replaces ${old.id}` : 'recorded in a turn');
    const row = old
      ? supersede(tx, old, { draft, home }, { ...who, force_terminate })
      : record(tx, draft, home, who);
    if (isRefusal(row)) return row;
    if (!isWithheld(row)) return summarise(tx, turn, row);
    return {
      id: row.id,
      due: draft.due && describeDue(draft.due),
      next: 'It is recorded, and withheld from you until a person confirms it.',
    };
  },
});

export const listTool = hostTool({
  name: 'list_obligations',
  description:
    'List what is owed, most urgent first; or, given a closed status, the latest that closed so. ' +
    'Pass "next" as "after" until it is null.',
  input: z.object({
    ...terms.filterFields,
    after: z.string().regex(/^\d*$/, { error: 'must be the "next" of an earlier page' }).optional(),
  }),
  run(tx, turn, { after, ...filter }) {
    const matches = matcher(filter, speakerIn(tx, turn));
    if (isRefusal(matches)) return matches;

    const { status } = filter;
    const isSeen = forAgent(tx, turn.origin);
    const isWanted = (row: Listed): boolean => isSeen(row) && matches(row);
    const end = Number(after || 0) + PAGE_ROWS;
    const newest = { newestFirst: true };
    const ids =
      status && !OPEN_STATUSES.some((open) => open === status)
        ? atOnce(
            collect(
              rowsOf(tx, 'obligations', { agent: tx.agent, status }, 'ordinal', newest),
              isWanted,
              end + 1,
            ),
          ).map(({ id }) => id)
        : dueIds(tx, isWanted);
    const rows = ids
      .slice(end - PAGE_ROWS, end)
      .flatMap((id) => tx.get('obligations', { id }) ?? []);
    return {
      items: rows.map((row) => summarise(tx, turn, row)),
      next: ids.length > end ? String(end) : null,
    };
  },
});

export const updateTool = hostTool({
  name: 'update_obligation',
  description:
    'Acknowledge an obligation (whoever owes it has it in hand), reschedule it, or reopen a closed one.',
  input: z.object({
    ...decisionFields,
    action: z.enum(['acknowledge', 'reschedule', 'reopen']),
    due: terms.dueSchema.optional(),
  }),
  run(tx, turn, { id, action, due: phrase, reason, version }) {
    const row = changeable(tx, turn, id);
    if (isRefusal(row)) return row;
    const decision = { ...signed(tx, turn, reason), version };
    if ((action === 'reschedule') !== (phrase !== undefined))
      return refuse('invalid_input', 'due: goes with reschedule, which needs one.');

    const speaker = keepingZone(tx, speakerIn(tx, turn), row.due);
    const due = phrase === undefined ? null : readDue('due', phrase, speaker);
    if (isRefusal(due)) return due;
    const decided =
      action === 'reschedule'
        ? decisions.reschedule(tx, row, due, decision)
        : (action === 'reopen' ? decisions.reopen : decisions.acknowledge)(tx, row, decision);
    return isRefusal(decided) ? decided : { id, ...decided, ...(due && { due: describeDue(due) }) };
  },
});

export const closeTool = hostTool({
  name: 'close_obligation',
  description:
    "Report how an obligation turned out. It closes on somebody's word, so never call it verified.",
  input: z.object({ ...decisionFields, ...terms.closingFields }),
  run(tx, turn, { id, reason, version, ...closing }) {
    const row = changeable(tx, turn, id);
    if (isRefusal(row)) return row;
    if (row.schedule && !keepsLedger(tx))
      return refuse('forbidden', 'Only an operator can end a duty. Use settle_occurrence.');
    const decided = decisions.close(tx, row, closing, {
      ...signed(tx, turn, reason),
      version,
    });
    return isRefusal(decided) ? decided : { id, status: closing.status, ...decided };
  },
});

export const occurrenceTool = hostTool({
  name: 'settle_occurrence',
  description:
    "Record that a duty's current occurrence was done (satisfy) or is let go (waive). Gives the next one.",
  input: z.object({
    ...decisionFields,
    action: z.enum(['satisfy', 'waive']),
    occurrence: terms.occurrenceSchema,
  }),
  run(tx, turn, { id, reason, version, ...named }) {
    const row = changeable(tx, turn, id);
    if (isRefusal(row)) return row;
    const decision = { ...signed(tx, turn, reason), version };
    const recorded = decisions.recordOccurrence(tx, row, named, decision);
    return isRefusal(recorded) ? recorded : { id, ...recorded };
  },
});
