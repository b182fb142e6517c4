import { expect, onTestFinished, test } from 'vitest';
import { createHost } from '../../src/library/create-host.ts';
import { call, commit, say, scripted, textOf } from '../support/script.ts';
import { folder, sharedWorkspace } from './folder.ts';

const rulesOf = async (files) => (await sharedWorkspace(files)).workspace.rules();

test.each([
  ['AGENTS.md', { 'AGENTS.md': 'Café.\nTabs.', 'CLAUDE.md': 'other' }],
  ['CLAUDE.md', { 'CLAUDE.md': 'Café.\nTabs.' }],
  ['CLAUDE.md', { 'AGENTS.md': ' \n', 'CLAUDE.md': 'Café.\nTabs.' }],
  ['claude.MD', { 'AGENTS.md/file': '', 'claude.MD': 'Café.\nTabs.' }],
  ['agents.md', { 'agents.md': '\uFEFFCafé.\r\nTabs.\r\n' }],
  ['AGENTS.md', { 'AGENTS.md': Buffer.from('\uFEFFCafé.\r\nTabs.', 'utf16le') }],
])('the rules are read from %s (%#)', async (name, files) => {
  expect(await rulesOf(files)).toBe(`From the workspace's ${name}:\n\nCafé.\nTabs.`);
});

test.each(['', 'a', 'ab'])(
  'a huge file is cut, wherever that falls, and says so (%#)',
  async (start) => {
    const rules = await rulesOf({ 'AGENTS.md': start + '規則'.repeat(3_000_000) });

    expect(rules.length).toBeLessThan(33_000);
    expect(rules).toMatch(/\n\w*[規則]+\n\[… the rest of AGENTS.md is left out …\]$/);
  },
);

test('a link is followed only to what a file tool could read', async () => {
  const { workspace, link, remove } = await sharedWorkspace({
    'pinhold.yaml': 'key',
    'docs/rules': 'Tabs.',
  });
  link('AGENTS.md', 'pinhold.yaml');
  link('CLAUDE.md', folder({ file: 'outside' }).at('file'));
  expect(workspace.rules()).toBe('');

  remove('CLAUDE.md');
  link('CLAUDE.md', 'docs/rules');
  expect(workspace.rules()).toContain('Tabs.');
});

test('agent and verifier are held to the rules that the work began with', async () => {
  const project = folder({ 'AGENTS.md': 'OLD RULE' });
  // In pieces, so that no receipt holds the new text.
  const edit = call('edit_file', { path: 'AGENTS.md', oldText: 'OLD', newText: 'NEW' });
  const model = scripted({
    agent: [commit('one'), edit, commit('two'), say('Done.'), say('Hello.')],
  });
  const host = await createHost({
    data: folder().root,
    model,
    agents: [{ id: 'default', workspace: project.root }],
  });
  onTestFinished(() => host.close());
  const ask = async (id) =>
    (await host.agent('default').ask({ id, conversation: 'main', from: 'ann', text: 'Go' }))
      .outcome;

  expect(await ask('m1')).toMatchObject({ status: 'verified' });
  const { agent, writer, verifier } = model.requests;
  expect([agent.length, verifier.length]).toEqual([4, 2]);
  for (const request of [...agent, ...writer, ...verifier]) {
    expect(textOf(request).match(/\w+ RULE/g)).toEqual(['OLD RULE']);
  }

  await ask('m2');
  const [before, after] = model.requests.agent.slice(-2);
  expect(textOf(after).match(/\w+ RULE/g)).toEqual(['OLD RULE', 'NEW RULE']);
  expect(after.system).toBe(before.system);
  expect(after.messages.slice(0, before.messages.length)).toEqual(before.messages);
});
