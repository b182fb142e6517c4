import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../../src/index.ts';
import { DAY, HOUR, rig, SECOND } from '../support/rig.ts';
import { call, card, commit, say, textOf, verdict } from '../support/script.ts';
import { notebook } from '../support/tools.ts';

test('an early "done" is failed, nudged, and completed only on a pass', async () => {
  const { pages, tools } = notebook();
  const host = await rig({
    agent: { tools },
    script: {
      agent: [commit(), say('Done.'), call('note', { text: 'hello' }), say('Now it is.')],
      verifier: [verdict('fail'), verdict('pass')],
    },
  });

  const asked = await host.say('Note "hello"');
  expect(await asked.reply).toBe('Done.\n\n[pinhold] Not verified yet: commitment:job.');
  expect(await host.pins()).toMatchObject([{ key: 'commitment:job', kind: 'commitment' }]);
  expect(pages).toEqual([]);

  await host.advance(SECOND);
  expect(textOf(host.model.requests.agent[2])).toContain('a was seen to fail');
  expect(pages).toEqual(['hello']);
  expect(await asked.outcome).toMatchObject({ status: 'verified' });
  expect(await host.pins()).toEqual([]);
  expect(await host.notices()).toEqual([
    expect.stringMatching(/^Verified: commitment:job.*Now it is\.$/s),
  ]);
});

describe('model calls', () => {
  test('a question costs one, and idling costs none', async () => {
    const host = await rig({ script: { agent: say('Four.') } });
    const asked = await host.say('What is two and two?');
    await host.advance(2 * DAY);

    expect(await asked.reply).toBe('Four.');
    expect(await asked.outcome).toMatchObject({ status: 'answered', commitments: [] });
    expect(host.model.counts()).toEqual({ agent: 1 });
  });

  test("a commitment kept first time costs two beyond the agent's own", async () => {
    const host = await rig({ script: { agent: [commit(), say('Done.')] } });
    await host.say('Do it');
    await host.advance(HOUR);

    expect(await host.commitment()).toMatchObject({ status: 'completed' });
    expect(host.model.counts()).toEqual({ agent: 2, writer: 1, verifier: 1 });
  });

  test('with only exact checks it costs one', async () => {
    const check = { tool: 'pages', args: {}, path: '/pages', op: 'contains', value: 'hello' };
    const host = await rig({
      agent: { tools: notebook().tools },
      script: {
        agent: [commit(), call('note', { text: 'hello' }), say('Done.')],
        writer: card({ id: 'a', text: 'It is noted', check }),
      },
    });
    await host.say('Note "hello"');

    expect(await host.commitment()).toMatchObject({ status: 'completed' });
    expect(host.model.counts()).toEqual({ agent: 3, writer: 1 });
  });

  test('an agent whose every tool fails is stopped and reported', async () => {
    const broken = defineTool({
      name: 'deploy',
      description: 'Deploy',
      effect: 'write',
      input: z.object({}),
      run() {
        throw new Error('no route to the server');
      },
    });
    const host = await rig({
      agent: { tools: [broken] },
      script: { agent: [commit(), call('deploy')], verifier: verdict('fail') },
    });
    const asked = await host.say('Deploy it');
    await host.advance(DAY);

    expect(await asked.outcome).toMatchObject({ status: 'needs_person' });
    expect(await host.commitment()).toMatchObject({ status: 'escalated' });
    expect(host.model.counts()).toEqual({ agent: 180, writer: 1, verifier: 3 });
    expect((await host.notices()).filter((text) => text.includes('no progress'))).toHaveLength(1);
  });
});
