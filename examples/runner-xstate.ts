/** Has an XState machine of your own do the work. Run it with `npx tsx examples/runner-xstate.ts`. */

import { createHost, defineTool, type RunnerFunction, type RunnerInput } from 'pinhold';
import { assign, createActor, fromPromise, setup, waitFor } from 'xstate';
import { z } from 'zod';

type Host = Pick<RunnerInput, 'callTool'>;

/** Publishes what it finds in the queue. It takes no notice of what arrives meanwhile. */
const publisher = setup({
  types: {} as { input: Host; context: Host & { queue: string[] } },
  actors: {
    read: fromPromise<string[], Host>(async ({ input }) =>
      z.array(z.string()).parse(await input.callTool('read_queue')),
    ),
    publish: fromPromise<unknown, Host & { queue: string[] }>(({ input }) =>
      input.callTool('publish', { page: input.queue[0] }),
    ),
  },
}).createMachine({
  context: ({ input }) => ({ ...input, queue: [] }),
  initial: 'reading',
  states: {
    reading: {
      invoke: {
        src: 'read',
        input: ({ context }) => context,
        onDone: { target: 'choosing', actions: assign({ queue: ({ event }) => event.output }) },
      },
    },
    choosing: {
      always: [{ guard: ({ context }) => context.queue.length > 0, target: 'publishing' }, 'done'],
    },
    publishing: {
      invoke: {
        src: 'publish',
        input: ({ context }) => context,
        onDone: {
          target: 'choosing',
          actions: assign({ queue: ({ context }) => context.queue.slice(1) }),
        },
      },
    },
    done: { type: 'final' },
  },
});

const runner: RunnerFunction = async ({ signal, callTool }) => {
  const actor = createActor(publisher, { input: { callTool } });
  const ended = waitFor(actor, (snapshot) => snapshot.matches('done'), { signal });
  actor.start();
  await ended.finally(() => actor.stop());
  return { text: 'Everything is published.' };
};

const queue = new Set(['home', 'prices']);
const readQueue = defineTool({
  name: 'read_queue',
  description: 'The pages that wait to be published',
  effect: 'read',
  input: z.object({}),
  run: () => [...queue],
});
const publish = defineTool({
  name: 'publish',
  description: 'Publish one page',
  effect: 'write',
  input: z.object({ page: z.string() }),
  run({ page }) {
    if (page === 'prices') queue.add('sitemap');
    return { published: queue.delete(page) };
  },
});

// No model is called anywhere: the machine works, and an exact check decides.
const host = await createHost({
  data: ':memory:',
  agents: [{ id: 'site', runner, tools: [readQueue, publish] }],
});
const { stream, outcome } = await host.agent('site').ask({
  id: 'm1',
  conversation: 'release',
  from: 'me',
  text: 'Publish the queue',
  commit: { checks: [{ tool: 'read_queue', args: {}, op: 'equals', value: [] }] },
});

for await (const event of stream) {
  if (event.type === 'tool.called')
    console.log(`Receipt: ${event.name} ${JSON.stringify(event.args)}`);
  if (event.type === 'verdict') console.log(`Verdict: ${event.outcome}`);
}
const { status } = await outcome;
console.log(`The outcome is ${status}, and ${queue.size} pages are left.`);
await host.close();
if (status !== 'verified') process.exitCode = 1;
