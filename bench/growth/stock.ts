/** Fills a host with agents and with work that waits, through its public library. */

import { createHost, type Host, type ModelReply } from '../../dist/src/index.js';
import { CRITERIA, call, hasToolResult, instantModel, type Prompt } from '../support/job.ts';
import { repeat } from '../support/measure.ts';

const BLOCKED = 'Please do this once I say which';
const KEY = 'commitment:blocked';

export function waitingModel(prompt: Prompt): ModelReply {
  const first = prompt.messages.find((entry) => entry.role === 'user' && !entry.volatile);
  if (first?.role !== 'user' || first.text !== BLOCKED) return instantModel(prompt);
  return hasToolResult(prompt)
    ? { text: 'I have asked.' }
    : call('wait_on', { key: KEY, reason: 'human_input', question: 'Which?' });
}

/** A short window, so that a prompt is as long after a hundred cycles as after a thousand. */
export const STOCK_AGENT = {
  id: 'default',
  openCommitments: 10_000,
  turn: { historyTokens: 2_000 },
  memory: { summaries: false },
};

export function openHost(data: string): Promise<Host> {
  return createHost({ data, model: waitingModel, agents: [STOCK_AGENT] });
}

/** Brings the host up to `count` agents, all with the first one's settings. */
export async function addAgents(host: Host, count: number): Promise<void> {
  await repeat(count - 1, (index) =>
    host.createAgent({ id: `agent-${index}`, settings: { capture: null, retraction: null } }),
  );
}

/** Deals `count` commitments out to the agents, each in a conversation of its own. */
export async function addWaiting(host: Host, count: number): Promise<void> {
  const { agents } = host;
  const card = { key: KEY, summary: 'Do it', criteria: CRITERIA };
  await repeat(count, async (index) => {
    const question = {
      id: 'm',
      conversation: `waiting_no${index}`,
      from: 'bench',
      text: BLOCKED,
      card,
    };
    const asked = await host.agent(agents[index % agents.length] as string).ask(question);
    const status = (await asked.outcome).commitments[0]?.status;
    if (status !== 'waiting') throw new Error(`A commitment is ${status}, not waiting.`);
  });
}
