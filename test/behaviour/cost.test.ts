import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { memoryBus } from '../../host/adapters/bus/memory.ts';
import { providerModel } from '../../host/adapters/models/providers.ts';
import { describeSpend } from '../../src/cli/output/parts.ts';
import { createHost, defineTool } from '../../src/index.ts';
import { modelServer } from '../support/model-server.ts';
import { HOUR, rig } from '../support/rig.ts';
import { call, card, commit, say } from '../support/script.ts';

/** What one question costs on a model that is reached over HTTP. */
async function spendOn(provider, usage, price) {
  const { url } = await modelServer({ agent: { ...say('Four.'), usage } });
  const model = providerModel({ spec: `${provider}:scripted`, url });
  const agents = [{ id: 'default', prices: { agent: price } }];
  const host = await createHost({ data: ':memory:', model, agents });
  onTestFinished(() => host.close());

  const spends = [];
  host.subscribe((event) => event.type === 'spend' && spends.push(event.spend));
  const question = { id: 'm', conversation: 'c', from: 'ann', text: 'Two and two?' };
  await (await host.agent('default').ask(question)).outcome;
  return spends[0];
}

test.each([
  [{}, 0.3 + 0.6 + 1.125 + 0.15],
  [{ cachedInput: 0.3 }, 0.3 + 0.06 + 1.125 + 0.15],
  [{ cachedInput: 0.3, cacheWrite: 6 }, 0.3 + 0.06 + 1.8 + 0.15],
])('fresh, cached and written tokens each have their price: %j', async (rates, cost) => {
  const usage = {
    inputTokens: 600_000,
    cachedTokens: 200_000,
    cacheWriteTokens: 300_000,
    outputTokens: 10_000,
  };
  const spend = await spendOn('anthropic', usage, { input: 3, output: 15, ...rates });

  expect(spend).toMatchObject({ ...usage, estimatedTokens: 0 });
  expect(spend.cost).toBeCloseTo(cost, 9);
  expect(describeSpend(spend)).not.toContain('estimated');
});

describe('usage that is not reported', () => {
  const look = defineTool({
    name: 'look',
    description: '',
    effect: 'read',
    input: z.object({}),
    run: () => 'nothing',
  });

  test('is estimated, priced and marked, while a count that was given is kept', async () => {
    const price = { input: 1_000, output: 1_000 };
    const spend = await spendOn('openai-compatible', { inputTokens: 0, outputTokens: 7 }, price);

    expect(spend.inputTokens).toBeGreaterThan(500);
    expect(spend).toMatchObject({ outputTokens: 7, estimatedTokens: spend.inputTokens });
    expect(spend.cost).toBeCloseTo((spend.inputTokens + 7) / 1_000, 9);
    expect(describeSpend(spend)).toMatch(/tokens \(estimated\) · cost [\d.]+ \(estimated\)$/);
  });

  test('stops the day at its cap, and the notice says that it is an estimate', async () => {
    const host = await rig({
      agent: { tools: [look], daily: { tokens: 20 } },
      script: { agent: call('look') },
    });
    await host.say('Look');
    await host.advance(HOUR);

    expect(host.model.counts()).toEqual({ agent: 1 });
    expect(await host.notices()).toEqual([expect.stringMatching(/daily cap.*an estimate/)]);
  });

  test('stops a commitment at its cap, and the notice says that it is an estimate', async () => {
    const host = await rig({
      agent: { tools: [look], allowance: { tokens: 20 } },
      script: { agent: [commit(), call('look')] },
    });
    await host.say('Look');
    await host.advance(HOUR);

    expect(host.model.counts().agent).toBe(1);
    expect((await host.notices()).join()).toMatch(/tokens or money is spent.*an estimate/);
  });

  test("is estimated by the host for somebody else's worker", async () => {
    const bus = memoryBus();
    const host = await rig({
      options: { workers: 0 },
      ports: { bus },
      script: { agent: [commit(), say('Done.')] },
    });
    await bus.work({
      roles: ['writer'],
      slots: 1,
      async ticket({ v, job, token }, line) {
        const { request } = await line.claim({ v, job, token, claim: 'mine', renew: false });
        await line.report({ v, job, token, reply: card('a')(request) });
      },
    });
    await host.say('Do it');

    const { writer } = (await host.commitment()).spend.byRole;
    expect(writer.inputTokens).toBeGreaterThan(200);
    expect(writer.estimatedTokens).toBe(writer.inputTokens + writer.outputTokens);
  });
});
