/** What an operator may decide about a source. Each is checked before anything changes. */

import type { Attribution } from '../../core/protocols/commitment.ts';
import { isIn } from '../../core/tables/audience.ts';
import { MINUTE_MS } from '../../kernel/limits.ts';
import { isRefusal, type Refusal, refuse } from '../../kernel/refusal.ts';
import { must } from '../../kernel/tables.ts';
import { headline } from '../../kernel/text.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import { deliveryOf } from './assignments.ts';
import { type Definition, isSameWork } from './definition.ts';
import type { SourceRow } from './kinds.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    sources: Table<SourceRow, typeof OWNER>;
  }
}

export interface Decision extends Attribution {
  source: string;
  /** If given, nothing changes unless the source is still at this version. */
  version?: number;
}

export function findSource(
  reader: AgentReader,
  name: string,
  version?: number,
): SourceRow | Refusal {
  const row = reader.get('sources', { agent: reader.agent, name });
  if (!row) {
    return refuse(
      'not_found',
      `source: agent "${reader.agent}" has no source "${headline(name, 80)}". List the sources to find it.`,
    );
  }
  const actual = reader.peek('source', row.id)?.context.version;
  if (actual === undefined) return refuse('not_allowed', `"${name}" is set aside: see health.`);
  if (version === undefined || version === actual) return row;
  return refuse(
    'stale_version',
    `version: "${name}" is now at version ${actual}, not ${version}. Nothing changed. Look at it again.`,
  );
}

/** A source never widens a conversation that exists, as that would show its past to more people. */
function deliveryRefusal(reader: AgentReader, source: SourceRow): Refusal | undefined {
  const { identities, delivery } = source.definition;
  const { conversation, connector, audience } = delivery;
  if (connector !== undefined && !reader.connectors.includes(connector)) {
    return refuse(
      'unprocessable',
      `delivery.connector: there is no connector "${connector}". There are: ${reader.connectors.join(', ') || 'none'}.`,
    );
  }

  const known = deliveryOf(reader, source);
  if (!known) return undefined;
  if (connector !== undefined && connector !== known.connector) {
    return refuse(
      'unprocessable',
      `delivery.connector: "${conversation}" is not on "${connector}". Leave it out, or name another conversation.`,
    );
  }
  const stranger = [...Object.values(identities), ...audience].find((one) => !isIn(known, one));
  if (stranger === undefined) return undefined;
  return refuse(
    'unprocessable',
    `delivery.conversation: "${stranger}" is not in the audience of "${conversation}". Name another conversation.`,
  );
}

export function save(
  tx: AgentTransaction,
  { source: name, version, ...who }: Decision,
  definition: Definition,
): Refusal | undefined {
  const { agent } = tx;
  const before = tx.get('sources', { agent, name });
  const isNew = version === undefined && !before;
  const known = isNew ? { id: tx.newId('s') } : findSource(tx, name, version);
  if (isRefusal(known)) return known;

  const row = { id: known.id, agent, name, definition };
  const refusal = deliveryRefusal(tx, row);
  if (refusal) return refusal;

  tx.table('sources', OWNER).put(row);
  const everyMs = Math.round(definition.everyMinutes * MINUTE_MS);
  const staysEnabled =
    before &&
    isSameWork(before.definition, definition) &&
    tx.peek('source', row.id)?.matches('enabled');
  if (isNew) tx.spawn('source', agent, { id: row.id, everyMs, ...who });
  else tx.send('source', row.id, { type: staysEnabled ? 'retuned' : 'saved', everyMs, ...who });
  return undefined;
}

/** Enabling one that is enabled, or disabling one that is not, changes nothing. */
export function decide(
  tx: AgentTransaction,
  type: 'enabled' | 'disabled' | 'removed',
  { source: name, version, ...who }: Decision,
): Refusal | undefined {
  const row = findSource(tx, name, version);
  if (isRefusal(row)) return row;

  const source = must(tx.peek('source', row.id), 'The source');
  if (type === 'enabled' && !source.matches('enabled')) {
    const refusal = source.can({ type, ...who })
      ? deliveryRefusal(tx, row)
      : refuse('not_allowed', `Cannot enable "${name}": it needs a complete preview first.`);
    if (refusal) return refusal;
  }
  tx.send('source', row.id, { type, ...who });
  return undefined;
}

export function forgetSource(tx: AgentTransaction, id: string): void {
  tx.table('sources', OWNER).remove({ id });
}
