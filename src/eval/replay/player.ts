/**
 * Stands in for the recorded agent's model and tools, so that a real host records the conversation.
 *
 * It is all one turn, which commits after the person's last message. The requester's words are then
 * all that they said, and every call is a receipt of that one commitment.
 */

import { configureAgent } from '../../../actors/core/agent/configure.ts';
import { lineUp } from '../../../actors/core/conversation/queue.ts';
import { turnOf } from '../../../actors/core/protocols/conversation.ts';
import type { ModelReply } from '../../../actors/core/protocols/model.ts';
import { startConversation } from '../../../actors/core/tables/conversations.ts';
import { post } from '../../../actors/core/tables/messages.ts';
import { isHostToolName } from '../../../actors/features/composition.ts';
import { must } from '../../../actors/kernel/tables.ts';
import type { AgentTransaction } from '../../../actors/kernel/transaction.ts';
import type { Tool } from '../../../host/adapters/tools/port.ts';
import type { Core } from '../../../host/engine/core.ts';
import { unlessRefused } from '../../../host/kernel/errors.ts';
import type { Effects } from './effects.ts';
import type { Call, Entry, Speech } from './log.ts';

export const AGENT = 'recorded';
const PERSON = 'user';

const COMMIT = {
  name: 'commit',
  args: {
    key: 'conversation',
    description:
      'Everything that the requester asked for in this conversation and still wanted at its end.',
  },
};
const NO_REPLY = '(The log ends here, with no reply.)';
const NO_RESULT = 'The log has no result for this call, so what it did is not known.';

const isCall = (entry: Entry): entry is Call => entry.kind === 'call';
const isPerson = (entry: Entry): entry is Speech => entry.kind === 'person';

/** The nearest name that the host accepts. */
function toolName(recorded: string): string {
  const name = recorded.replace(/[^\w-]/g, '_').slice(-63);
  return isHostToolName(name) ? `${name}_` : name;
}

/** Up to the agent's last act, which is when a verdict would have been made. */
export function answeredPart(entries: Entry[]): Entry[] {
  const answered = entries.slice(0, entries.findLastIndex((entry) => !isPerson(entry)) + 1);
  return answered.some(isPerson) ? answered : [];
}

export class Player {
  /** What is still to be played, before the last reply. */
  readonly #queue: Entry[];
  readonly #reply: string;
  #core: Core | undefined;
  #conversation = '';
  #stage: 'asking' | 'committed' | 'replied' = 'asking';

  constructor(entries: Entry[]) {
    const last = entries.at(-1);
    const hasReply = last?.kind === 'agent';
    this.#queue = entries.slice(0, hasReply ? -1 : undefined);
    this.#reply = hasReply ? last.text : NO_REPLY;
  }

  #step(run: (tx: AgentTransaction) => unknown): Promise<unknown> {
    return must(this.#core, 'The host').loop.submit({ agent: AGENT, cause: 'message', run });
  }

  /** Messages are stored as they stand, so that a recorded "stop" is not taken for a command. */
  #post(tx: AgentTransaction, { kind, text }: Speech, turn: string | null): void {
    const draft = { conversation: this.#conversation, id: tx.newId('m'), text };
    if (kind === 'agent') return void post(tx, { ...draft, role: 'agent' });

    const state = turn ? 'taken' : 'queued';
    const message = post(tx, { ...draft, role: 'user', sender: PERSON, state, turn });
    if (!turn) lineUp(tx, message, 'message', null);
  }

  /** Plays what was said before the next call. */
  async #speak(): Promise<void> {
    const nextCall = this.#queue.findIndex(isCall);
    const said = this.#queue.splice(0, nextCall === -1 ? this.#queue.length : nextCall) as Speech[];
    if (said.length === 0) return;
    await this.#step((tx) => {
      const { context } = must(tx.peek('conversation', this.#conversation), 'The conversation');
      for (const speech of said) this.#post(tx, speech, turnOf(context));
    });
  }

  /** Only a request opens a turn, so a call from before the first one is played just after it. */
  async begin(core: Core): Promise<void> {
    this.#core = core;
    const opening = this.#queue.splice(0, this.#queue.findIndex(isPerson) + 1);
    this.#queue.unshift(...opening.filter(isCall));
    await this.#step((tx) => {
      this.#conversation = startConversation(tx, { conversation: 'log', from: PERSON }).id;
      for (const entry of opening) if (!isCall(entry)) this.#post(tx, entry, null);
    });
  }

  /** All the log's tools, since reviewers are told what else the agent could have done. */
  tools(effects: Effects): Tool[] {
    const byName = new Map([...effects].map(([name, effect]) => [toolName(name), effect]));
    return [...byName].map(([name, effect]) => ({
      name,
      description: '',
      parameters: { type: 'object' },
      effect,
      // A log cannot answer a new call, and reviewers are never offered a tool that may need approval.
      needsApproval: () => false,
      validate: (value) => ({ value }),
      run: async () => {
        const { result, isError } = this.#queue.shift() as Call;
        await this.#speak();
        if (result === null || isError) throw new Error(result ?? NO_RESULT);
        return result;
      },
    }));
  }

  /** The agent's model. */
  async next(): Promise<ModelReply> {
    // The log has no second attempt. The host is closed on the first verdict.
    if (this.#stage === 'replied') return new Promise(() => {});
    await this.#speak();

    const lastRequest = this.#queue.findLastIndex(isPerson);
    if (this.#stage === 'asking' && lastRequest === -1) {
      this.#stage = 'committed';
      // They were off so far, or the host would have refused the earlier writes.
      const defined = must(this.#core, 'The host').agent(AGENT);
      const change = { settings: { commitments: true, capture: 'off' } };
      await this.#step((tx) =>
        unlessRefused(configureAgent(tx, defined, change, { by: 'host', reason: 'replay' })),
      );
      return { toolCalls: [COMMIT] };
    }

    const calls = this.#queue.slice(0, lastRequest === -1 ? undefined : lastRequest).filter(isCall);
    if (calls.length > 0)
      return { toolCalls: calls.map(({ name, args }) => ({ name: toolName(name), args })) };
    this.#stage = 'replied';
    return { text: this.#reply };
  }
}
