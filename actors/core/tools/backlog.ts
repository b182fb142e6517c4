/** Tools for going through what is owed with the person who is here. */

import { z } from 'zod';
import { type Holder, readDocument, writeDocument } from '../../kernel/documents.ts';
import type { Json } from '../../kernel/json.ts';
import { LIMITS } from '../../kernel/limits.ts';
import { isRefusal, type Refusal, refuse } from '../../kernel/refusal.ts';
import { headline, instant } from '../../kernel/text.ts';
import type { AgentTransaction } from '../../kernel/transaction.ts';
import { lastVerdictOf, requestOf } from '../../pins/stored.ts';
import { propose } from '../commitment/batch.ts';
import { waitReasonOf } from '../protocols/commitment-status.ts';
import { react } from '../protocols/feature.ts';
import { hostTool } from '../protocols/host-tool.ts';
import type { CommitmentRow } from '../protocols/rows.ts';
import type { TurnContext } from '../protocols/turn.ts';
import { isSamePerson, maySee, maySeeWork } from '../tables/audience.ts';
import { tieTurn } from '../tables/commitment-turns.ts';
import type { Proposal } from '../tables/proposals.ts';
import { findOpen } from './commitments.ts';

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    resources: Document<Resource[], typeof OWNER>;
    /** The commitments that one turn asked to have verified. */
    batch: Document<{ origin: string; commitments: string[] }, typeof OWNER>;
  }
}

const PAGE_ROWS = 20;

const IN_BACKGROUND = refuse(
  'forbidden',
  'This works only while a person is waiting on your answer. Carry on without it.',
);

function shown(tx: AgentTransaction, turn: TurnContext, row: CommitmentRow): CommitmentRow {
  const source = { kind: 'commitment', id: row.id, lender: row.origin };
  react(tx, 'source.read', { origin: turn.origin, turn: turn.id, source });
  return row;
}

/** Work that this audience may not see is answered for exactly as work that does not exist. */
function findVisible(tx: AgentTransaction, turn: TurnContext, id: string): CommitmentRow | Refusal {
  const row = tx.get('commitments', { id, agent: tx.agent });
  if (row && maySeeWork(tx, turn.origin, row)) return shown(tx, turn, row);
  return refuse(
    'not_found',
    `There is no commitment "${headline(id, 80)}" here. Use an id from review_commitments.`,
  );
}

function summarise(
  tx: AgentTransaction,
  { id, key, status, version, requester }: CommitmentRow,
): Record<string, Json> {
  const commitment = tx.peek('commitment', id);
  return {
    id,
    key,
    status,
    version,
    requester,
    description: headline(requestOf(tx, id).description),
    waitingFor: (commitment && waitReasonOf(commitment)) ?? null,
    deadline: commitment ? instant(commitment.context.deadline) : null,
  };
}

export const reviewTool = hostTool({
  name: 'review_commitments',
  description: 'List what you owe, or one commitment in full by id. To page, pass next as after.',
  input: z.object({
    after: z.string().regex(/^\d*$/, { error: 'must be the "next" of an earlier page' }).optional(),
    id: z.string().optional(),
  }),
  run(tx, turn, { after, id }) {
    if (turn.cause !== 'message' && turn.silenceMs === undefined) return IN_BACKGROUND;

    if (id) {
      const row = findVisible(tx, turn, id);
      if (isRefusal(row)) return row;
      const card = readDocument(tx, id, 'card') ?? null;
      const { findings = [], objections = [] } = lastVerdictOf(tx, id) ?? {};
      const resources = readDocument(tx, id, 'resources') ?? [];
      return { ...summarise(tx, row), card, findings, objections, resources };
    }

    const rows = tx
      .find('commitments', { agent: tx.agent, closedAt: null }, { after: Number(after || 0) })
      .filter((row) => maySeeWork(tx, turn.origin, row));
    const page = rows.slice(0, PAGE_ROWS);
    const others = after ? [] : tx.composition.features.map((one) => one.alsoOwed?.(tx, turn));
    return {
      ...Object.assign({}, ...others),
      items: page.map((row) => summarise(tx, shown(tx, turn, row))),
      next: rows.length > PAGE_ROWS ? String(page.at(-1)?.ordinal) : null,
    };
  },
});

export const resourceSchema = z.object({ kind: z.enum(['issue', 'file', 'url']), ref: z.string() });
type Resource = z.output<typeof resourceSchema>;

export function setResources(tx: AgentTransaction, commitment: Holder, all: Resource[]): void {
  writeDocument(tx, OWNER, commitment, 'resources', all);
}

export const linkTool = hostTool({
  name: 'link_resource',
  description: 'Link an issue, file or URL to a commitment. Not evidence.',
  input: z.object({
    key: z.string(),
    kind: resourceSchema.shape.kind,
    ref: z.string().trim().min(1).max(2_048),
  }),
  run(tx, turn, { key, kind, ref }) {
    const commitment = findOpen(tx, turn, key);
    if (isRefusal(commitment)) return commitment;

    const others = (readDocument(tx, commitment.id, 'resources') ?? []).filter(
      (item) => item.ref !== ref,
    );
    if (others.length >= LIMITS.resources) {
      return refuse(
        'too_large',
        `A commitment holds at most ${LIMITS.resources} resources. Carry on without this one.`,
      );
    }
    setResources(tx, commitment, [...others, { kind, ref }]);
    return { key: commitment.key, linked: ref };
  },
});

const decisionSchema = z.object({
  id: z.string(),
  version: z.int(),
  action: z.enum(['verify', 'cancel', 'close_incomplete']),
  reason: z.string().max(LIMITS.statementCharacters).default('no reason given'),
});

/** Has the work judged as it stands. The host takes this turn's receipts as evidence by itself. */
function verify(
  tx: AgentTransaction,
  turn: TurnContext,
  { id, origin }: CommitmentRow,
): Refusal | undefined {
  const event = { type: 'verification.requested', turn: turn.id, origin: turn.origin } as const;
  const batch = readDocument(tx, turn.id, 'batch')?.commitments ?? [];
  if (batch.includes(id) || !tx.peek('commitment', id)?.can(event)) {
    return refuse(
      'not_allowed',
      'It cannot be verified now: it is being worked on or judged, has no card, or awaits a person for a write or a sign-off.',
    );
  }

  // The verdict is told at the origin, so receipts go with it only if that audience may see them.
  if (maySee(tx, origin, turn.origin)) {
    const source = { kind: 'receipt', id: turn.id, lender: turn.origin };
    react(tx, 'source.read', { origin, turn: null, source });
    tieTurn(tx, id, { id: turn.id, role: 'agent' });
  }
  writeDocument(tx, OWNER, turn, 'batch', { origin: turn.origin, commitments: [...batch, id] });
  tx.send('commitment', id, event);
  return undefined;
}

function controlled(
  tx: AgentTransaction,
  turn: TurnContext,
  { id, version }: z.output<typeof decisionSchema>,
): CommitmentRow | Refusal {
  const row = findVisible(tx, turn, id);
  if (isRefusal(row)) return row;
  if (row.closedAt !== null) return refuse('not_allowed', `It is already ${row.status}.`);
  if (!isSamePerson(tx, row.requester, turn.sender))
    return refuse('forbidden', `Only its requester, ${row.requester}, can decide on it.`);
  return row.version === version
    ? row
    : refuse('stale_version', `It is now at version ${row.version}. Review it again.`);
}

export const resolveTool = hostTool({
  name: 'resolve_commitments',
  description:
    'Act on reviewed commitments. verify has one judged as it stands; the rest are proposals that the person must confirm.',
  input: z.object({ decisions: z.array(decisionSchema).min(1).max(LIMITS.decisions) }),
  run(tx, turn, { decisions }) {
    if (turn.cause !== 'message') return IN_BACKGROUND;

    const proposed: Proposal['items'] = [];
    const results = decisions.map((decision, index): Json => {
      const { id, action, version, reason } = decision;
      if (decisions.findIndex((other) => other.id === id) < index) {
        return {
          id,
          ...refuse('invalid_input', 'It is in the batch twice. Only the first decision counts.'),
        };
      }
      const row = controlled(tx, turn, decision);
      if (isRefusal(row)) return { id, ...row };

      if (action === 'verify') return { id, ...(verify(tx, turn, row) ?? { status: 'verifying' }) };
      proposed.push({ id, key: row.key, version, action, reason });
      return { id, status: 'proposed' };
    });

    if (proposed.length > 0) propose(tx, turn, proposed);
    return { results };
  },
});
