/** What is kept outside a shard's tables: workspaces, attachments and MCP tool lists. */

import { cpSync, linkSync, readdirSync, renameSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { base64, png } from '../attachments/files.ts';
import { tracker } from '../mcp/support.ts';
import { call, gate, say, toolResults } from '../support/script.ts';
import { folder } from '../workspace/folder.ts';
import { clusterRig, LEASE } from './rig.ts';

const MARKS = '.pinhold-cluster';
const MESSAGE = { agent: 'default', id: 'm', conversation: 'main', from: 'ann', text: 'Do it' };
const CHECKED = { ...MESSAGE, commit: { checks: [{ command: 'grep -qx 42 answer.txt' }] } };
const ANSWER = call('write_file', { path: 'answer.txt', content: '42\n' });

const working = (workspace) => ({ agents: [{ id: 'default', workspace }] });

/** Files and programs take real time, which the virtual clock does not wait for. */
const eventually = (rig, check) =>
  vi.waitFor(() => rig.advance(100).then(check), { timeout: 30_000, interval: 5 });

const commitmentAt = async ({ host }) =>
  (await host.listCommitments({ agent: 'default' })).items[0];

describe('a workspace', () => {
  test.each([
    ['an empty folder', () => {}, 'is missing, or is a copy'],
    ['a copy', (from, to) => cpSync(from.root, to.root, { recursive: true }), 'is a copy'],
    [
      'a disk image, whose inodes are the same',
      (from, to) => {
        to.write(`${MARKS}/other`, '');
        for (const name of readdirSync(from.at(MARKS)))
          linkSync(from.at(`${MARKS}/${name}`), to.at(`${MARKS}/${name}`));
      },
      'the host "host 1" does not see a file that was written here',
    ],
  ])('is not stood in for by %s', async (_, copy, reason) => {
    const [real, other] = [folder({ a: 'a' }), folder()];
    const rig = clusterRig(working(real.root));
    const first = await rig.start();
    copy(real, other);

    await expect(rig.start(working(other.root))).rejects.toThrow(reason);
    const second = await rig.start();
    await rig.advance(2 * LEASE);
    expect([first, second].map((node) => rig.served(node).length)).toEqual([2, 2]);
  });

  test('can be moved on purpose, once no host works in the old one', async () => {
    const [old, fresh] = [folder(), folder({ [`${MARKS}/adopt`]: '' })];
    const rig = clusterRig(working(old.root));
    const first = await rig.start();
    await expect(rig.start(working(fresh.root))).rejects.toThrow('does not see a file');
    await rig.when(first.host.close());

    await rig.start(working(fresh.root));
    expect(fresh.has(`${MARKS}/adopt`)).toBe(false);
    await expect(rig.start()).rejects.toThrow('is not the folder that the cluster works in');
  });

  test("keeps the cluster's files from tools and from baselines", async () => {
    const real = folder({ a: 'a' });
    const rig = clusterRig(working(real.root));
    const node = await rig.start();
    const { core } = node.cluster.member.shard(node.cluster.shardOf('default')).served;
    const { workspace, implementations } = core.agent('default');

    expect([...(await workspace.scan('content')).keys()]).toEqual(['a']);
    const context = { commitments: [], signal: new AbortController().signal };
    await expect(
      implementations.get('delete_file').run({ path: MARKS, recursive: true }, context),
    ).rejects.toThrow('host');
  });

  test('that goes away is not verified against what is there instead', async () => {
    const disk = folder({ 'mount/a': 'a', 'beneath/answer.txt': '42\n' });
    const claim = gate(say('Done.'));
    const rig = clusterRig({ ...working(disk.at('mount')), script: { agent: [claim] } });
    const node = await rig.start();
    await rig.when(node.host.sendMessage(CHECKED));
    await eventually(rig, () => expect(rig.model.counts().agent).toBe(1));

    renameSync(disk.at('mount'), disk.at('away'));
    renameSync(disk.at('beneath'), disk.at('mount'));
    claim.open();
    await eventually(rig, async () => {
      const detail = await node.host.getCommitment({ id: (await commitmentAt(node)).id });
      expect(JSON.stringify(detail)).toContain('is not the folder that the cluster works in');
    });
    expect((await commitmentAt(node)).status).not.toBe('completed');
  });

  test('that one host loses has its agents moved to another', async () => {
    const disk = folder({ 'one/a': 'a', 'two/a': 'a' });
    const rig = clusterRig(working(disk.at('one')));
    const first = await rig.start();
    disk.link(`two/${MARKS}`, disk.at('marks'));
    renameSync(disk.at(`one/${MARKS}`), disk.at('marks'));
    disk.link(`one/${MARKS}`, disk.at('marks'));
    const second = await rig.start(working(disk.at('two')));

    disk.remove(`one/${MARKS}`);
    await rig.advance(2 * LEASE);
    expect([first, second].map((node) => rig.served(node).length)).toEqual([0, 4]);
    expect(second.cluster.member.roster.hosts.map(({ profile }) => profile.problem)).toContain(
      `it cannot see the workspace of "default" at ${disk.at('one')}`,
    );
  });

  test("of a commitment's own is taken up by the next host, with its baseline and results", async () => {
    const [home, template] = [folder(), folder({ 'answer.txt': '41\n' })];
    const stuck = gate(say('Never said.'));
    const rig = clusterRig({
      ...working({ perCommitment: true, template: template.root }),
      script: { agent: [ANSWER, stuck, say('Done.')] },
    });
    await expect(rig.start()).rejects.toThrow('set cluster.workspaces to a folder');
    const cluster = { url: 'postgres://unused', workspaces: home.root };
    const first = await rig.start({ cluster });
    await rig.when(first.host.sendMessage(CHECKED));
    await eventually(rig, () => expect(rig.model.counts().agent).toBe(2));

    const second = await rig.start({ cluster });
    first.kill();
    await rig.advance(3 * LEASE);
    await eventually(rig, async () =>
      expect((await commitmentAt(second)).status).toBe('completed'),
    );
    expect(JSON.stringify(toolResults(rig.model.requests.agent[2]))).toContain('answer.txt');
    expect(JSON.stringify(rig.model.requests.verifier)).toContain('-41\\n+42');
  });
});

test('an attachment is read through another host after its first is gone', async () => {
  const rig = clusterRig();
  const [first, photo] = [await rig.start(), png('a.png', 300_000)];
  await rig.when(first.host.sendMessage({ ...MESSAGE, attachments: [photo] }));
  first.kill();

  const { host } = await rig.start();
  const place = { agent: 'default', conversation: 'main' };
  const [{ attachments }] = (await rig.when(host.listMessages(place))).items;
  const read = await rig.when(host.getAttachment({ ...place, hash: attachments[0].hash }));
  expect(read.data).toBe(base64(photo));
});

test("a host with an empty disk knows an MCP server's tools while that server is down", async () => {
  const using = (server) => ({ agents: [{ id: 'default', mcp: { tracker: server } }] });
  const rig = clusterRig(using(tracker().stdio));
  const first = await rig.start();
  await first.host.close();
  expect((await rig.record.shared()).map(({ name }) => name)).toContain('mcp/default.tracker.json');

  const { host } = await rig.start(using({ command: 'false' }));
  await rig.when(host.sendMessage(MESSAGE));
  await rig.settle();
  expect(rig.model.requests.agent[0].tools.map(({ name }) => name)).toContain('tracker_whoami');
  await host.close();
});
