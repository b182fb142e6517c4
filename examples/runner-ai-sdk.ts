/** Has an AI SDK `ToolLoopAgent` do the work, with the host's tools. Run it with `npx tsx examples/runner-ai-sdk.ts`. */

import { jsonSchema, type LanguageModel, ToolLoopAgent, tool } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { createHost, defineTool, type RunnerFunction } from 'pinhold';
import { z } from 'zod';

// Any AI SDK language model goes here.
const model: LanguageModel = scriptedModel();

const runner: RunnerFunction = async ({ prompt, signal, tools, callTool }) => {
  const hostTools = tools.map(({ name, description, parameters }) => [
    name,
    tool({
      description,
      inputSchema: jsonSchema(parameters),
      execute: (args) => callTool(name, args),
    }),
  ]);
  const agent = new ToolLoopAgent({ model, tools: Object.fromEntries(hostTools) });
  const { text, totalUsage } = await agent.generate({ prompt, abortSignal: signal });
  return { text, usage: totalUsage };
};

const items: string[] = [];
const add = defineTool({
  name: 'add',
  description: 'Add an item to the shopping list',
  effect: 'write',
  input: z.object({ item: z.string() }),
  run: ({ item }) => ({ items: items.push(item) }),
});
const list = defineTool({
  name: 'list',
  description: 'Read the shopping list',
  effect: 'read',
  input: z.object({}),
  run: () => items,
});

// The host has no model of its own here, so an exact check decides. Give it one for a writer and verifier.
const host = await createHost({
  data: ':memory:',
  agents: [{ id: 'shopper', runner, tools: [add, list] }],
});
const { stream, outcome } = await host.agent('shopper').ask({
  id: 'm1',
  conversation: 'kitchen',
  from: 'me',
  text: 'Put milk on the list',
  commit: { checks: [{ tool: 'list', args: {}, op: 'contains', value: 'milk' }] },
});

for await (const event of stream) {
  if (event.type === 'tool.called')
    console.log(`Receipt: ${event.name} ${JSON.stringify(event.args)}`);
  if (event.type === 'verdict') console.log(`Verdict: ${event.outcome}`);
}
const { status } = await outcome;
console.log(`The outcome is ${status}, and the list holds: ${items.join(', ')}`);
await host.close();
if (status !== 'verified') process.exitCode = 1;

/** A script that stands in for a model, so that this runs with no key. It says "done" too early. */
function scriptedModel(): LanguageModel {
  const replies = [
    { type: 'text', text: 'Done!' },
    { type: 'tool-call', toolCallId: '1', toolName: 'add', input: '{"item": "milk"}' },
  ] as const;
  let calls = 0;
  return new MockLanguageModelV3({
    async doGenerate() {
      const part = replies[calls++] ?? { type: 'text', text: 'Milk is on the list now.' };
      return {
        content: [part],
        finishReason: { unified: part.type === 'text' ? 'stop' : 'tool-calls', raw: undefined },
        usage: {
          inputTokens: { total: 100, noCache: 100, cacheRead: 0, cacheWrite: 0 },
          outputTokens: { total: 10, text: 10, reasoning: 0 },
        },
        warnings: [],
      };
    },
  });
}
