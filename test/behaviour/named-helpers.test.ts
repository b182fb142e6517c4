import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { definitionsOf } from '../../src/config/models.ts';
import { loadSetup } from '../../src/config/setup.ts';
import { defineTool } from '../../src/index.ts';
import { rig } from '../support/rig.ts';
import { call, commit, gate, reporting, say, scripted, toolResults } from '../support/script.ts';

const spawn = (helper) => call('spawn', { prompt: 'Look into it', helper });
const reply = call('reply', { text: 'Found it.' });

function desk(researcher = {}, cashier = {}) {
  const ran = [];
  const tool = (name, effect) =>
    defineTool({ name, description: name, input: z.object({}), effect, run: () => ran.push(name) });
  const agent = {
    persona: 'You run the desk.',
    tools: [tool('search', 'read'), tool('balance', 'read'), tool('refund', 'write')],
    namedHelpers: {
      researcher: { description: 'Looks things up', tools: ['search'], ...researcher },
      cashier: { description: 'Pays', tools: ['search', 'refund'], ...cashier },
    },
  };
  return { agent, ran };
}

const offered = ({ tools }) =>
  tools.map(({ name }) => name).filter((name) => ['search', 'balance', 'refund'].includes(name));

test('a named helper has its own persona, model, price and tools', async () => {
  const usage = { inputTokens: 1_000_000, outputTokens: 1 };
  const model = scripted({ helper: [call('refund'), call('search'), reporting(usage)(reply)] });
  const price = { input: 2, output: 0 };
  const { agent, ran } = desk({ persona: 'You research.', model, price });
  const script = { agent: [commit(), spawn(), spawn('researcher'), say('Checking.'), say('Ok.')] };
  const t = await rig({ script, agent });
  const costs = [];
  t.host.subscribe((event) => event.type === 'spend' && costs.push(event.spend.cost));
  expect((await (await t.say('Refund it')).outcome).status).toBe('verified');

  const [first, second] = model.requests.helper;
  expect(first.system).toMatch(/^You research\./);
  expect(first.system).not.toContain('You run the desk.');
  expect(offered(first)).toEqual(['search']);
  expect(toolResults(second)[0].error.code).toBe('unknown_tool');
  expect(ran).toEqual(['search']);
  expect(costs).toContain(2);
  expect(t.model.counts().helper).toBeUndefined();
  expect(toolResults(t.model.requests.agent[2]).at(-1).error.message).toContain('researcher');
});

test('a helper cannot gain a tool through a helper of its own, or through a wait', async () => {
  const check = { tool: 'balance', op: 'exists' };
  const wait = call('wait_on', { key: 'own', reason: 'external', check });
  const outer = scripted({
    helper: [spawn('cashier'), say('…'), commit('own'), wait, gate(reply)],
  });
  const inner = scripted({ helper: [call('refund'), reply] });
  const { agent, ran } = desk({ model: outer }, { model: inner });
  const t = await rig({ script: { agent: [commit(), spawn('researcher'), say('…')] }, agent });
  await t.say('Refund it');

  expect(offered(inner.requests.helper[0])).toEqual(['search']);
  expect(toolResults(inner.requests.helper[1])[0].error.code).toBe('unknown_tool');
  expect(toolResults(outer.requests.helper[4]).at(-1).error.message).toContain(
    'a tool that you have',
  );
  expect(ran).toEqual([]);
});

test('a helper whose definition has gone after a restart has no tools', async () => {
  const { agent, ran } = desk();
  const script = {
    agent: [commit(), spawn('cashier'), say('…')],
    helper: [gate(reply), call('refund'), reply],
  };
  const t = await rig({ script, agent });
  await t.say('Refund it');
  await t.crash({ agent: { tools: agent.tools } });
  expect(t.model.requests.helper.map(offered)).toEqual([['search', 'refund'], [], []]);
  expect(ran).toEqual([]);
});

test('a tool that the agent lacks is refused at the start', async () => {
  await expect(rig(desk({ tools: ['serch'] }))).rejects.toThrow(
    /namedHelpers\.researcher\.tools: the agent has no tool "serch".*search/,
  );
});

test('a config file names helpers and their models', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'pinhold-helpers-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const helper = (model) => ({ description: 'Helps', tools: [], model });
  const namedHelpers = {
    small: helper({ name: 'ollama:b', contextTokens: 8_000 }),
    same: helper(),
  };
  const config = { model: 'ollama:a', agents: [{ id: 'desk', namedHelpers }] };
  writeFileSync(join(cwd, 'config.json'), JSON.stringify(config));

  const setup = await loadSetup({ config: 'config.json' }, 'host', { cwd, env: {} });
  const [{ namedHelpers: made }] = definitionsOf(setup, () => {});
  expect(made.small.model.contextTokens).toBe(8_000);
  expect(made.same.model).toBeUndefined();
});
