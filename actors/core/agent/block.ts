import { readDocument } from '../../kernel/documents.ts';
import type { AgentReader } from '../../kernel/transaction.ts';
import type { AgentContext } from '../protocols/agent.ts';

/** The owner of what belongs to the whole host and to no agent. */
export const HOST = '*';

export interface AgentBlock {
  kind: 'stopped' | 'disabled' | 'paused';
  /** The id of the notice about it, which is the same for as long as this one block lasts. */
  notice: string;
  /** For the people who are kept waiting. */
  explanation: string;
}

export function pausedBlock({
  pauses,
  problem,
  isOutOfCredit,
}: Pick<AgentContext, 'pauses' | 'problem' | 'isOutOfCredit'>): AgentBlock {
  const [cause, cure] = isOutOfCredit
    ? [
        "its provider's account is out of credit or at its spending limit",
        'Add credit or raise the limit',
      ]
    : ['its provider refused the credentials', 'Fix the key'];
  return {
    kind: 'paused',
    notice: `hold:paused:${pauses}`,
    explanation:
      `The agent is paused: ${cause} (${problem}). ` +
      `Nothing is lost. ${cure}, then restart the host or resume the agent.`,
  };
}

/** What keeps the agent from calling any model or tool until a person acts, if anything does. */
export function blockOn(reader: AgentReader): AgentBlock | undefined {
  const stop = readDocument(reader, HOST, 'stop');
  if (stop) {
    const explanation =
      'An operator has stopped all agents. Nothing is lost; work carries on when they are resumed.';
    return { kind: 'stopped', notice: `hold:stopped:${stop.id}`, explanation };
  }

  const agent = reader.peek('agent', reader.agent);
  if (!agent || agent.matches({ service: 'serving' })) return undefined;
  if (agent.matches({ service: 'paused' })) return pausedBlock(agent.context);

  const explanation =
    'An operator has disabled this agent. Nothing is lost; work carries on when it is enabled.';
  return { kind: 'disabled', notice: `hold:disabled:${agent.context.pauses}`, explanation };
}
