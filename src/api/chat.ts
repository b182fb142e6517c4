/** The routes that the AI SDK's `useChat` talks to. */

import { randomUUID } from 'node:crypto';
import type { Context, Hono } from 'hono';
import { z } from 'zod';
import { visitor } from '../../actors/core/tables/audience.ts';
import { LIMITS } from '../../actors/kernel/limits.ts';
import { checkInput } from '../../host/kernel/check-input.ts';
import { PATH_FIELD } from '../../host/operations/define/route.ts';
import type { AgentRef } from '../library/host/agent-ref.ts';
import type { ChatOptions } from '../library/host/chat.ts';
import { brokenOff } from '../library/host/chat-stream.ts';
import { agentFor, checkRights, decidingRights } from './access.ts';
import { ifFound } from './agents.ts';
import type { AppParts, Env } from './app.ts';
import { bodyFields } from './input.ts';
import { CHAT_MESSAGES_PATH, CHAT_PATH, CHAT_STREAM_PATH } from './routes.ts';

const readerQuery = z.strictObject({ from: z.string().optional() });

/** A stream can last for hours, so its token is checked again before each frame. */
function whileAllowed({ var: { mayRead } }: Context<Env>, response: Response): Response {
  if (!response.ok || !response.body) return response;
  const gate = new TransformStream<Uint8Array, Uint8Array>({
    transform(frame, controller) {
      if (mayRead()) return controller.enqueue(frame);
      controller.enqueue(brokenOff('The token is no longer valid.'));
      controller.terminate();
    },
  });
  return new Response(response.body.pipeThrough(gate), response);
}

export function mountChat(app: Hono<Env>, { host, closing: signal }: AppParts): void {
  const route = (path: string): string => path.replace(PATH_FIELD, ':$1');
  const agentOf = async (c: Context<Env>): Promise<AgentRef> =>
    host.agent(await agentFor(host, c.var.caller, c.req.param('agent') ?? ''));

  /** A token may read all of its agent's conversations. By default it does so as their first member. */
  async function readerOf(
    c: Context<Env>,
    { id: agent }: AgentRef,
  ): Promise<[string, { from: string }]> {
    const conversation = c.req.param('id') ?? '';
    const { from } = checkInput(readerQuery, c.req.query());
    if (from) return [conversation, { from }];
    const found = await ifFound(host.getConversation({ agent, conversation }));
    return [conversation, { from: found?.audience[0] ?? c.var.caller.name }];
  }

  app.post(route(CHAT_PATH), async (c) => {
    const { caller } = c.var;
    checkRights(caller, { method: 'POST', rights: 'agent' });
    const agent = await agentOf(c);
    const body = await bodyFields(c.env.incoming, LIMITS.uploadBytes);
    const { from = caller.name, context, output } = body;
    // A token's name may stand for any number of people, so their chats must not see each other.
    const unnamed = body.from === undefined ? [visitor(randomUUID())] : undefined;
    const audience = Array.isArray(body.audience)
      ? [...body.audience, ...(unnamed ?? [])]
      : (body.audience ?? unnamed);
    const options = { from, context, audience, output, signal, ...decidingRights(caller, from) };
    return whileAllowed(c, await agent.chat(body, options as ChatOptions));
  });

  app.get(route(CHAT_STREAM_PATH), async (c) => {
    const agent = await agentOf(c);
    const [id, reader] = await readerOf(c, agent);
    return whileAllowed(c, await agent.resumeChat(id, { ...reader, signal }));
  });

  app.get(route(CHAT_MESSAGES_PATH), async (c) => {
    const agent = await agentOf(c);
    return c.json({ messages: await agent.chatMessages(...(await readerOf(c, agent))) } as object);
  });
}
