import { readDocument, removeDocument, writeDocument } from '../../kernel/documents.ts';
import type { Reads } from '../../kernel/tables.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import type { AgentContext } from '../protocols/agent.ts';
import type { HostNotices, NoticeOf } from '../protocols/notices.ts';
import { HOST_WORDINGS } from '../voice/host.ts';

export interface Stop {
  id: string;
  at: number;
  by: string;
  reason: string;
}

const OWNER = Symbol();

declare module '../../kernel/documents.ts' {
  interface Documents {
    /** The host-wide stop. */
    stop: Document<Stop, typeof OWNER>;
  }
}

/**
 * In place of an agent, it owns what belongs to the whole host: the stop, and the audit entries of
 * decisions about the host. No agent can have this id. It takes steps, but has no actor.
 */
export const HOST = '*';

export function stopIn(reads: Reads): Stop | undefined {
  return readDocument(reads, HOST, 'stop');
}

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
  const stop = stopIn(reader);
  if (stop) return block('stopped', stop.id, { because: 'stopped' });

  const agent = reader.peek('agent', reader.agent);
  if (!agent || agent.matches({ service: 'serving' })) return undefined;
  if (agent.matches({ service: 'paused' })) return pausedBlock(agent.context);
  return block('disabled', agent.context.pauses, { because: 'disabled' });
}

/** In a step of `HOST`. With `undefined` it lifts the stop. */
export function storeStop(tx: AgentTransaction, stop: Stop | undefined): void {
  if (!stop) removeDocument(tx, OWNER, HOST, 'stop');
  else if (stopIn(tx)?.id !== stop.id)
    writeDocument(tx, OWNER, { id: HOST, origin: HOST }, 'stop', stop);
}
