/** A request that comes with its own terms, as `pinhold run` sends it. */

import { expect, test } from 'vitest';
import { rig } from '../support/rig.ts';
import { card, commit, say, textOf, toolResults } from '../support/script.ts';
import { hang, reader } from '../support/tools.ts';

const build = reader('build', () => ({ green: true }));
const terms = {
  commit: { key: 'green', checks: [{ tool: 'build', path: '/green', op: 'equals', value: true }] },
};

test('the agent is told of the commitment and its checks before the card is written', async () => {
  const host = await rig({
    agent: { tools: [build] },
    script: { writer: hang },
  });
  await host.say('Make it green', terms);

  const prompt = textOf(host.model.requests.agent[0]);
  expect(prompt).toContain('do not commit to it again');
  expect(prompt).toContain('The host will check that build({})/green equals true');
});

test('committing to it all the same opens no second commitment that would escape the terms', async () => {
  const host = await rig({
    agent: { tools: [build] },
    script: { agent: [commit('easier'), say('Done.')] },
  });
  await host.say('Make it green', terms);

  expect(toolResults(host.model.requests.agent[1])).toMatchObject([{ key: 'commitment:green' }]);
  expect(await host.commitments()).toMatchObject([
    { key: 'commitment:green', status: 'completed' },
  ]);
});

test('the writer may leave the card to the checks, and then no verifier is called', async () => {
  const host = await rig({ agent: { tools: [build] }, script: { writer: card() } });
  await host.say('Make it green', terms);

  expect(await host.commitment()).toMatchObject({
    status: 'completed',
    card: { criteria: [{ id: 'check' }] },
  });
  expect(host.model.counts()).toEqual({ agent: 1, writer: 1 });
});
