import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { operatorToken, Tokens } from '../../host/control/tokens.ts';
import { folderValues } from '../../host/kernel/values.ts';
import { createHost, restore } from '../../src/index.ts';
import { call, commit, say, scripted, toolResults } from '../support/script.ts';
import { folder } from '../workspace/folder.ts';

const question = { id: 'm', conversation: 'main', from: 'ann', text: 'Do it' };

async function open(site, data, root, agent) {
  const model = scripted({ agent });
  const host = await createHost({
    data: site.at(data),
    model,
    secrets: [site.at(`${root}/.env`)],
    agents: [
      { id: 'default', workspace: { perCommitment: true } },
      { id: 'shared', workspace: site.at(root) },
    ],
  });
  onTestFinished(() => host.close());
  return { host, model };
}

test('a host whose disk is lost comes back stopped, with its tokens and files, and finishes its work', async () => {
  const site = folder({ 'project/src/a.txt': 'ours', 'project/.env': 'KEY=1' });
  const data = 'project/.pinhold';
  const { host } = await open(site, data, 'project', [
    commit(),
    call('write_file', { path: 'draft.txt', content: 'half done' }),
    call('wait_on', { key: 'job', reason: 'human_input', question: 'Go on?' }),
    say('Asked.'),
  ]);
  const { token } = await operatorToken(undefined, folderValues(site.at(data)));
  const named = await new Tokens(folderValues(site.at(data)), [token], []).create({
    name: 'app',
    readOnly: true,
  });
  const [{ id }] = (await (await host.agent('default').ask(question)).outcome).commitments;

  await host.backup({ path: site.at('project/copy'), tokens: true, workspaces: true });
  await host.close();
  const [backup, workspaces] = [site.at('project/copy'), { shared: site.at('new') }];
  const before = readFileSync(`${backup}/pinhold.db`);
  expect(await restore({ backup, data: site.at('new/.pinhold'), workspaces })).toEqual({
    data: site.at('new/.pinhold'),
    tokens: true,
    workspaces: [{ agent: 'shared', path: site.at('new'), restored: true }],
  });
  expect(readFileSync(`${backup}/pinhold.db`).equals(before)).toBe(true);
  expect([readdirSync(site.at('new')), site.read('new/src/a.txt')]).toEqual([
    ['.pinhold', 'src'],
    'ours',
  ]);
  const values = folderValues(site.at('new/.pinhold'));
  expect((await operatorToken(undefined, values)).token).toBe(token);
  expect(new Tokens(values, [token], []).identify(named.token).name).toBe('app');
  expect(statSync(`${backup}/operator-token`).mode & 0o777).toBe(0o600);
  site.remove('project');

  const script = [call('read_file', { path: 'draft.txt' }), say('Done.')];
  const { host: next, model } = await open(site, 'new/.pinhold', 'new', script);
  expect((await next.health()).warnings).toMatchObject([{ code: 'stopped' }]);
  await next.resumeHost({ reason: 'looked through' });
  const { version } = await next.getCommitment({ id });
  await next.resumeCommitment({ id, version, reason: 'go on' });
  const status = async () => (await next.getCommitment({ id })).status;
  await expect.poll(status, { timeout: 30_000 }).toBe('completed');
  expect(toolResults(model.requests.agent.at(-1)).at(-1)).toMatchObject({ content: 'half done' });
});

test('a restore replaces nothing, and refuses what is no sound backup', async () => {
  const site = folder({ 'project/a.txt': 'old' });
  const { host } = await open(site, 'data', 'project', say('Hi.'));
  const backup = (await host.backup({ path: site.at('copy'), workspaces: true })).path;
  site.write('project/a.txt', 'new');

  await expect(restore({ backup, data: site.at('data') })).rejects.toThrow(
    'already holds a database',
  );
  await expect(restore({ backup: site.root, data: site.at('x') })).rejects.toThrow('no pinhold.db');
  const made = await restore({
    backup,
    data: site.at('x'),
    workspaces: { shared: site.at('project') },
  });
  expect(made).toMatchObject({ tokens: false, workspaces: [{ restored: false }] });
  expect(site.read('project/a.txt')).toBe('new');

  writeFileSync(
    `${backup}/pinhold.db`,
    readFileSync(`${backup}/pinhold.db`).fill(7, 8_192, 16_384),
  );
  await expect(restore({ backup, data: site.at('y') })).rejects.toMatchObject({
    code: 'data_damaged',
    message: expect.stringContaining(backup),
  });
  expect(readdirSync(site.at('y')).sort()).toEqual(['.gitignore', 'lock']);
});
