/** Both ends of a `useChat` page: a server's route, and the AI SDK's client, which approves a refund. */

import {
  AbstractChat,
  DefaultChatTransport,
  isToolUIPart,
  lastAssistantMessageIsCompleteWithApprovalResponses,
} from 'ai';
import {
  type ChatMessage,
  createHost,
  defineTool,
  type ModelReply,
  type ModelRequest,
} from 'pinhold';
import { z } from 'zod';

const refund = defineTool({
  name: 'refund',
  description: 'Refund an order',
  effect: 'write',
  needsApproval: true,
  input: z.object({ order: z.string() }),
  run: ({ order }) => ({ order, refunded: '$42' }),
});
const host = await createHost({
  data: ':memory:',
  model: scriptedModel,
  agents: [{ id: 'desk', tools: [refund], voice: 'plain', approval: { approvers: ['ann'] } }],
});

/** The server: the same function is a route in Next.js, Hono or Bun. Take `from` from your sign-in. */
async function POST(request: Request): Promise<Response> {
  return host.agent('desk').chat(await request.json(), { from: 'ann' });
}

/** The browser: `useChat` is this class, with React's state. */
class Chat extends AbstractChat<ChatMessage> {}
const chat: Chat = new Chat({
  transport: new DefaultChatTransport({
    fetch: (_, init) => POST(new Request('http://localhost/api/chat', init)),
  }),
  state: {
    status: 'ready',
    error: undefined,
    messages: [],
    pushMessage: (message) => chat.messages.push(message),
    popMessage: () => chat.messages.pop(),
    replaceMessage: (index, message) => chat.messages.splice(index, 1, message),
    snapshot: structuredClone,
  },
});

await chat.sendMessage({ text: 'Please refund order 7' });
const held = chat.lastMessage?.parts.find(isToolUIPart);
if (held?.state === 'approval-requested')
  await chat.addToolApprovalResponse({ id: held.approval.id, approved: true });
if (lastAssistantMessageIsCompleteWithApprovalResponses(chat)) await chat.sendMessage();

for (const part of chat.messages.flatMap(({ parts }) => parts)) {
  if (part.type === 'text') console.log(part.text);
  else if (part.type === 'data-commitment')
    console.log(`[${part.data.title}: ${part.data.status}]`);
  else if (isToolUIPart(part)) console.log(`[${part.type}: ${JSON.stringify(part.output)}]`);
}
await host.close();
if (chat.lastMessage?.metadata?.outcome !== 'verified') process.exitCode = 1;

/** A script that stands in for a model, so that this runs with no key. */
function scriptedModel({ role, messages }: ModelRequest): ModelReply {
  const call = (name: string, args: object): ModelReply => ({ toolCalls: [{ name, args }] });
  const key = 'commitment:refund';

  if (role === 'writer')
    return call('commitment_card', {
      key,
      criteria: [{ id: 'paid', text: 'Order 7 is refunded' }],
    });
  if (role === 'verifier') {
    const status = JSON.stringify(messages).includes('refund succeeded') ? 'pass' : 'fail';
    const criteria = [{ id: 'paid', status, evidence: 'I read the receipts' }];
    return call('commitment_verdict', { key, criteria });
  }

  const replies = [
    call('commit', { key, description: 'Refund order 7' }),
    call('refund', { order: '7' }),
    { text: 'The refund needs your approval.' },
  ];
  const made = messages.filter((message) => message.role === 'assistant').length;
  return replies[made] ?? { text: 'I have refunded $42.' };
}
