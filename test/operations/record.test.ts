import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createHost } from '../../src/index.ts';
import { openHost } from '../../src/library/create-host.ts';
import { virtualClock } from '../../src/sim/world/clock.ts';
import { tempFolder } from '../host/fixtures.ts';
import { DAY, rig } from '../support/rig.ts';
import { call, commit, gate, say, scripted, toolResults, verdict } from '../support/script.ts';

const diligent = (request) => (toolResults(request).length > 0 ? say('Done.') : commit());
const question = (n) => ({ id: 'm', conversation: `c${n}`, from: 'ann', text: 'Do it' });

test('stored events are those that subscribers saw, page by page and across a restart', async () => {
  const host = await rig({ script: { agent: diligent } });
  const seen = [];
  host.host.subscribe((event) => seen.push(event));
  await host.say('Do it');
  await host.crash();

  const read = [];
  for (let page = { next: undefined }; page.next !== null; read.push(...page.items)) {
    page = await host.host.listEvents({ after: page.next, limit: 3 });
  }
  expect(read.map(({ cursor: _, ...event }) => event)).toEqual(seen);

  const { cursor } = await host.host.latestCursor({});
  await host.say('/commitments');
  expect((await host.host.listEvents({ after: cursor })).items).toMatchObject([
    { role: 'user' },
    { role: 'notice' },
  ]);
});

test('a backup taken under load opens and finishes its work', async () => {
  const root = tempFolder();
  const verifier = gate(verdict('pass'));
  const host = await createHost({
    data: join(root, 'data'),
    model: scripted({ agent: diligent, verifier }),
  });
  await Promise.all(Array.from({ length: 40 }, (_, n) => host.agent('default').ask(question(n))));

  const copying = host.backup({ path: join(root, 'copy') });
  await Promise.all(
    Array.from({ length: 40 }, (_, n) => host.agent('default').ask(question(40 + n))),
  );
  expect((await copying).bytes).toBeGreaterThan(0);
  await expect(host.backup({ path: join(root, 'copy') })).rejects.toThrow(
    'already holds a database',
  );
  await host.close();
  expect(readdirSync(join(root, 'copy'))).toEqual(['pinhold.db']);

  const restored = await createHost({
    data: join(root, 'copy'),
    model: scripted({ agent: diligent }),
  });
  onTestFinished(() => restored.close());
  for (let n = 0; n < 40; n++) {
    const found = await restored.agent('default').ask(question(n));
    expect([found.duplicate, (await found.outcome).status]).toEqual([true, 'verified']);
  }
});

test('a new host waits for the data folder while the old one drains', async () => {
  const data = tempFolder();
  const old = await createHost({ data, model: scripted({ agent: gate(say('never')) }) });
  await old.agent('default').ask(question(0));

  const standingBy = createHost({ data, model: scripted(), waitForDataSeconds: 50 });
  await expect(
    createHost({ data, model: scripted(), waitForDataSeconds: 0.2 }),
  ).rejects.toMatchObject({ code: 'data_in_use' });
  await old.close();

  const next = await standingBy;
  onTestFinished(() => next.close());
  expect(await (await next.agent('default').ask(question(0))).reply).toBe('Done.');
});

test("a commitment's own workspace is saved between attempts, restored if lost, and gone 14 days after the close", async () => {
  const data = tempFolder();
  const clock = virtualClock();
  const model = scripted({
    agent: [
      commit(),
      call('write_file', { path: 'a.txt', content: 'draft' }),
      say('Done.'),
      call('read_file', { path: 'a.txt' }),
      say('Done.'),
    ],
    verifier: [verdict('fail'), verdict('pass')],
  });
  const { host } = await openHost(
    { data, model, agents: [{ id: 'default', workspace: { perCommitment: true } }] },
    { clock },
  );
  onTestFinished(() => host.close());
  const status = async () => (await host.listCommitments({ agent: 'default' })).items[0]?.status;
  const copies = () =>
    readdirSync(data, { recursive: true })
      .filter((path) => path.endsWith('a.txt'))
      .map((path) => join(data, path));

  const asked = await host.agent('default').ask(question(0));
  await vi.waitFor(async () => expect(await status()).toBe('open'), 30_000);
  expect(copies().map((path) => readFileSync(path, 'utf8'))).toEqual(['draft', 'draft']);

  const { id } = (await host.listCommitments({ agent: 'default' })).items[0];
  const live = join(data, 'workspaces', id);
  expect(existsSync(join(live, 'a.txt'))).toBe(true);
  rmSync(live, { recursive: true });
  await clock.advance(1_000);
  expect(await asked.outcome).toMatchObject({ status: 'verified' });
  expect(toolResults(model.requests.agent.at(-1)).at(-1)).toMatchObject({ content: 'draft' });

  await clock.advance(13 * DAY);
  expect(copies()).toHaveLength(2);
  await clock.advance(DAY);
  await vi.waitFor(() => expect(copies()).toEqual([]), 30_000);
});
