import { readDocument, removeDocument, writeDocument } from '../../kernel/documents.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import type { AgentContext } from '../protocols/agent.ts';
import type { Attribution } from '../protocols/commitment.ts';
import type { HostNotices, NoticeOf } from '../protocols/notices.ts';
import { HOST_WORDINGS } from '../voice/host.ts';

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    /** The host-wide stop. */
    stop: Document<{ id: string; at: number; by: string; reason: string }, typeof OWNER>;
  }
}

/** The owner of what belongs to the whole host and to no agent. */
export const HOST = '*';

export interface AgentBlock {
  kind: 'stopped' | 'disabled' | 'paused';
  /** The id of the notice about it, which is the same for as long as this one block lasts. */
  id: string;
  /** For the people who are kept waiting. */
  notice: NoticeOf<'agent_blocked'>;
  /** For operators and programs. */
  explanation: string;
}

function block(
  kind: AgentBlock['kind'],
  occasion: string | number,
  facts: HostNotices['agent_blocked'],
): AgentBlock {
  return {
    kind,
    id: `hold:${kind}:${occasion}`,
    notice: { kind: 'agent_blocked', ...facts },
    explanation: HOST_WORDINGS.agent_blocked.technical(facts),
  };
}

export function pausedBlock({
  pauses,
  problem,
  isOutOfCredit,
}: Pick<AgentContext, 'pauses' | 'problem' | 'isOutOfCredit'>): AgentBlock {
  return block('paused', pauses, { because: isOutOfCredit ? 'credit' : 'credentials', problem });
}

/** What keeps the agent from calling any model or tool until a person acts, if anything does. */
export function blockOn(reader: AgentReader): AgentBlock | undefined {
  const stop = readDocument(reader, HOST, 'stop');
  if (stop) return block('stopped', stop.id, { because: 'stopped' });

  const agent = reader.peek('agent', reader.agent);
  if (!agent || agent.matches({ service: 'serving' })) return undefined;
  if (agent.matches({ service: 'paused' })) return pausedBlock(agent.context);
  return block('disabled', agent.context.pauses, { because: 'disabled' });
}

export function stopHost(tx: AgentTransaction, who: Attribution): void {
  if (readDocument(tx, HOST, 'stop')) return;
  writeDocument(tx, OWNER, { id: HOST, origin: HOST }, 'stop', {
    id: tx.newId('s'),
    at: tx.now,
    ...who,
  });
}

export function liftStop(tx: AgentTransaction): void {
  removeDocument(tx, OWNER, HOST, 'stop');
}
