/** An effect that has waited for something does not act once its host's lease has run out. */

import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { mcpServersSchema } from '../../host/adapters/mcp/options.ts';
import { openServers } from '../../host/adapters/mcp/servers.ts';
import { defineTool } from '../../src/index.ts';
import { tracker } from '../mcp/support.ts';
import { isRunning } from '../runners/processes.ts';
import { acpAgent, CLAIM } from '../runners/support.ts';
import { call, gate, say } from '../support/script.ts';
import { contextWith, folder } from '../workspace/folder.ts';
import { clusterRig, LEASE, refusing } from './rig.ts';

const MESSAGE = { agent: 'default', id: 'm', conversation: 'main', from: 'ann', text: 'Do it' };

/** Programs take real time, which the virtual clock does not wait for. */
const eventually = (rig, check) =>
  vi.waitFor(() => rig.settle().then(check), { timeout: 30_000, interval: 5 });

async function asked(agent, script, fields = {}) {
  const rig = clusterRig({ shards: 1, agents: [{ id: 'default', ...agent }], script });
  const node = await rig.start();
  await rig.when(node.host.sendMessage({ ...MESSAGE, ...fields }));
  await rig.settle();
  return {
    rig,
    node,
    /** No timer has fired yet, as in a process that has just been thawed. */
    async freeze() {
      node.through = refusing;
      rig.clock.jump(2 * LEASE);
    },
    async reconnect() {
      node.through = (_name, run) => run();
      await rig.advance(LEASE);
    },
  };
}

/** Lets what is ready run, and fires no timer. */
const aMoment = () => new Promise((resolve) => setTimeout(resolve, 20));

test.each([
  ['its arguments are checked', true],
  ['it waits by itself', false],
])('a write waits for the lease if that runs out while %s', async (_, isInCheck) => {
  const slow = gate(true);
  let [paid, isRunning] = [0, false];
  const tool = defineTool({
    name: 'pay',
    description: 'Pay',
    effect: 'write',
    input: z.object({}),
    async run(_args, { whenHeld }) {
      if (!isInCheck) await slow().then(whenHeld);
      return ++paid;
    },
  });
  const vetted = () => {
    isRunning = true;
    return false;
  };
  const validate = (value) => (isInCheck && isRunning ? slow().then(() => ({ value })) : { value });
  const { freeze, reconnect } = await asked(
    { tools: [{ ...tool, validate, needsApproval: vetted }], commitments: false },
    { agent: [call('pay'), say('Paid.')] },
  );

  await freeze();
  slow.open();
  await aMoment();
  expect(paid).toBe(0);
  await reconnect();
  expect(paid).toBe(1);
});

test('no further check begins until the lease is held again', async () => {
  const slow = gate(true);
  const ran = [];
  const checkFunctions = { first: slow, second: () => ran.push('second') > 0 };
  const criteria = Object.keys(checkFunctions).map((id) => ({
    id,
    text: id,
    check: { function: id },
  }));
  const { rig, node, freeze, reconnect } = await asked(
    { checkFunctions },
    {},
    { card: { criteria } },
  );

  await freeze();
  slow.open();
  await aMoment();
  expect(ran).toEqual([]);
  await reconnect();
  expect(ran).toEqual(['second']);
  const { items } = await rig.when(node.host.listCommitments({ agent: 'default' }));
  expect(items[0].status).toBe('completed');
});

test("a workspace's program is stopped when the lease runs out", async () => {
  const { root, read } = folder();
  const commands = { build: { run: ['sh', '-c', 'echo $$ > pid; exec sleep 60'] } };
  const { rig, node } = await asked(
    { workspace: { root, commands, isolation: 'none' }, commitments: false },
    { agent: [call('build'), say('Built.')] },
  );
  await eventually(rig, () => expect(isRunning(Number(read('pid') || 'none'))).toBe(true));

  node.through = refusing;
  await rig.advance(LEASE);
  await eventually(rig, () => expect(isRunning(Number(read('pid')))).toBe(false));
});

test("an ACP agent's process ends with its shard, though its host runs on", async () => {
  const peer = acpAgent([CLAIM]);
  const { rig, node } = await asked({ workspace: folder().root, runner: { acp: peer.argv } });
  const texts = async () =>
    (await node.host.listMessages({ agent: 'default', conversation: 'main' })).items;
  await eventually(rig, async () => expect(await texts()).toHaveLength(2));
  expect(peer.running()).toHaveLength(1);

  const shard = node.cluster.member.shard(0);
  shard.lose('the test says so');
  await shard.closed();
  expect(peer.running()).toEqual([]);
});

test('a call to an MCP server is sent only once the lease is held', async () => {
  const site = tracker();
  const options = mcpServersSchema.parse({ tracker: site.stdio });
  const [server] = await openServers(options, { agent: 'a', onChange() {} });
  onTestFinished(() => server.close());
  const comment = server.tools.find(({ name }) => name.includes('comment'));

  const lost = contextWith({ whenHeld: () => Promise.reject(new Error('given up')) });
  await expect(comment.run({ body: 'late' }, lost)).rejects.toMatchObject({ code: 'not_run' });
  await comment.run({ body: 'in time' }, contextWith({ whenHeld: async () => {} }));
  expect(site.read().comments).toEqual(['in time']);
});
