import { describe, expect, test } from 'vitest';
import { refusals, spyTool, waitOn } from '../host/fixtures.ts';
import { DAY, HOUR, MINUTE, rig, SECOND } from '../support/rig.ts';
import {
  call,
  card,
  commit,
  reporting,
  say,
  textOf,
  toolResults,
  verdict,
} from '../support/script.ts';
import { hang } from '../support/tools.ts';

const SPENT = { status: 'waiting', waitingFor: 'allowance' };
const tools = [spyTool('look', 'read')];
const patient = { tools, nudge: { escalateAfter: 100 } };
const endless = { agent: [commit(), call('look')], verifier: verdict('fail') };
const hungry = reporting({ inputTokens: 900, outputTokens: 100 });

describe('what a commitment records', () => {
  test('the request, its people, the card, seven days, and 12 attempts of 480 calls', async () => {
    const host = await rig({ script: { agent: [commit('job', 'Tidy up'), hang] } });
    await host.say('Please tidy up', { audience: ['bo'] });

    expect(await host.commitment()).toMatchObject({
      description: 'Tidy up',
      request: ['Please tidy up'],
      requester: 'ann',
      audience: ['ann', 'bo'],
      card: { criteria: [{ id: 'a' }] },
      deadline: expect.stringMatching(/^2030-01-08T09:00:00/),
      reviewAt: null,
      allowance: { limit: { attempts: 12, calls: 480 } },
    });
  });

  test('any future deadline; a past one goes back to the model', async () => {
    const due = (date) => call('commit', { key: 'job', description: 'Do it', due: date });
    const host = await rig({
      script: { agent: [due('2020-01-01'), due('2077-05-01'), say('Done.')] },
    });
    await host.say('Do it');

    expect(refusals(host)).toEqual(['unprocessable']);
    expect((await host.commitment()).deadline).toMatch(/^2077-05-01/);
  });

  test('a review date, at which the requester is reminded once', async () => {
    const host = await rig({
      script: { agent: [waitOn('external', { until: '5d' }), say('Later.')] },
    });
    await host.say('Do it', { commit: { key: 'job', review: '2h' } });
    await host.advance(2 * HOUR - SECOND);
    expect(await host.notices()).toEqual([]);

    await host.crash({ downMs: HOUR });
    await host.crash();
    expect(await host.notices()).toEqual([expect.stringContaining('up for review')]);
  });

  test.each([
    ['attempts', 48],
    ['calls', 5_760],
  ])('a grant of %s is at most %i', async (measure, most) => {
    const host = await rig({ script: { agent: hang } });
    const granting = (total) => host.say('Do it', { commit: { allowance: { [measure]: total } } });

    await expect(granting(most + 1)).rejects.toThrow(`${measure}: a grant is at most ${most}`);
    await granting(most);
    expect((await host.commitment()).allowance.limit[measure]).toBe(most);
  });
});

describe('reserving calls', () => {
  test('an attempt reserves its whole limit, and returns the rest when it settles cleanly', async () => {
    const host = await rig({
      script: { agent: [commit(), say('Done.'), hang], verifier: verdict('fail') },
    });
    await host.say('Do it');
    expect((await host.commitment()).allowance).toMatchObject({
      used: { calls: 2 },
      reservedCalls: 0,
    });

    await host.advance(SECOND);
    expect((await host.commitment()).allowance).toMatchObject({
      used: { calls: 3 },
      reservedCalls: 59,
    });
  });

  test('one that breaks off returns nothing', async () => {
    const host = await rig({ script: { agent: [commit(), new Error('broken')], verifier: hang } });
    await host.say('Do it');

    expect((await host.commitment()).allowance).toMatchObject({
      used: { calls: 60 },
      reservedCalls: 0,
    });
  });

  test('the last attempt gets only what is left', async () => {
    const host = await rig({ agent: { ...patient, allowance: { calls: 70 } }, script: endless });
    await host.say('Do it');
    await host.advance(HOUR);

    expect(host.model.counts().agent).toBe(70);
    expect(await host.commitment()).toMatchObject({
      ...SPENT,
      allowance: { used: { attempts: 2 } },
    });
  });

  test('helpers, and commitments that the work begets, spend the same grant', async () => {
    let keys = 0;
    const host = await rig({
      agent: { ...patient, allowance: { calls: 30 } },
      script: {
        agent: [
          commit(),
          say('Done.'),
          call('spawn', { prompt: 'Look' }),
          () => (keys < 3 ? commit(`more-${++keys}`) : call('look')),
        ],
        helper: call('look'),
        verifier: verdict('fail'),
      },
    });
    await host.say('Do it');
    await host.advance(HOUR);

    const { agent, helper } = host.model.counts();
    expect(await host.commitments()).toMatchObject(Array(4).fill(SPENT));
    expect(agent + helper).toBe(30);
  });
});

describe('a spent grant', () => {
  async function spent() {
    const host = await rig({
      agent: { ...patient, allowance: { attempts: 2 } },
      script: {
        agent: [
          commit(),
          (request) =>
            /Keep going\n/.test(textOf(request)) && toolResults(request).length < 2
              ? call('resume_commitment', { key: 'job' })
              : say('Done.'),
        ],
        verifier: [verdict('fail'), verdict('fail'), verdict('pass')],
      },
    });
    await host.say('Do it');
    await host.advance(MINUTE);
    return host;
  }

  test('a restart and a top-up leave the same commitment, history and usage', async () => {
    const host = await spent();
    const before = await host.commitment();
    expect(before).toMatchObject(SPENT);
    await host.crash({ downMs: DAY });
    expect(await host.commitment()).toEqual(before);

    await host.operate('raiseCommitment', { allowance: { attempts: 3 }, by: 'olu' });
    await host.advance(MINUTE);
    const after = await host.commitment();
    expect(after).toMatchObject({
      id: before.id,
      status: 'completed',
      allowance: { limit: { attempts: 3, calls: 480 }, used: { attempts: 3, calls: 4 } },
    });
    expect(after.history.slice(0, before.history.length)).toEqual(before.history);
    expect(after.history[before.history.length]).toMatchObject({
      by: 'olu',
      reason: 'for the test',
    });
    expect(await host.notices()).toEqual([
      expect.stringContaining('allowance of attempts is spent'),
      expect.stringMatching(/^Verified/),
    ]);
  });

  test('is not refilled by "keep going", a resume, or larger settings', async () => {
    const host = await spent();
    const { allowance } = await host.commitment();
    await host.crash({ agent: { ...patient, allowance: { attempts: 48 }, turn: { calls: 120 } } });
    await host.say('Keep going');
    await expect(host.operate('resumeCommitment')).rejects.toThrow(/You can: raise/);
    await host.advance(HOUR);

    expect(refusals(host)).toEqual(['not_allowed']);
    expect(await host.commitment()).toMatchObject({ ...SPENT, allowance });
  });
});

describe('caps in tokens and money', () => {
  const script = { ...endless, agent: endless.agent.map(hungry), writer: hungry(card('a')) };
  const prices = { agent: { input: 1_000, output: 11_000 } };

  test.each([
    ['tokens', 5_000],
    ['cost', 10],
  ])('a commitment stops at its cap in %s', async (measure, cap) => {
    const host = await rig({ agent: { tools, prices, allowance: { [measure]: cap } }, script });
    await host.say('Do it');
    await host.advance(HOUR);

    expect(host.model.counts()).toEqual({ agent: 4, writer: 1 });
    expect(await host.commitment()).toMatchObject({
      ...SPENT,
      allowance: { used: { [measure]: cap } },
    });
  });

  test.each([
    ['tokens', 5_000],
    ['cost', 10],
  ])(
    "the agent's day stops at its cap in %s, says so once, and carries on at midnight",
    async (measure, cap) => {
      const agent = { tools, prices, daily: { [measure]: cap } };
      const host = await rig({ agent, script });
      await host.say('Do it');
      await host.crash();
      await host.advance(15 * HOUR - SECOND);
      expect(host.model.counts()).toEqual({ agent: 4, writer: 1 });
      expect(await host.notices()).toEqual([expect.stringMatching(/daily cap.*is raised\.$/)]);

      await host.advance(SECOND);
      expect(host.model.counts().agent).toBe(9);
    },
  );

  test('a cap in money without prices is refused', async () => {
    await expect(rig({ agent: { daily: { cost: 5 } } })).rejects.toThrow('prices');
  });
});

describe('capacity', () => {
  const committing = (request) => {
    const [result] = toolResults(request);
    return result ? say(result.error?.code ?? 'Started.') : commit();
  };

  test('130 requests at once record exactly 100 commitments, and all are answered', async () => {
    const host = await rig({
      script: { agent: committing, writer: card({ id: 'a', text: 'Signed', attest: true }) },
    });
    const asked = await Promise.all(
      Array.from({ length: 130 }, (_, n) => host.say('Do it', { conversation: `c${n}` })),
    );
    const replies = await Promise.all(asked.map(({ reply }) => reply));

    expect(await host.commitments()).toHaveLength(100);
    expect(replies.filter((reply) => reply.startsWith('Started.'))).toHaveLength(100);
    expect(replies.filter((reply) => reply === 'capacity_exhausted')).toHaveLength(30);
    expect((await host.host.health()).agents).toMatchObject([{ open: 100, capacity: 100 }]);
  });

  test('escalated work counts, also against a supplied card, until it is closed', async () => {
    const host = await rig({
      agent: { openCommitments: 1 },
      script: { verifier: [verdict('fail'), verdict('fail'), verdict('fail'), verdict('pass')] },
    });
    const request = () =>
      host.say('Do it', { card: { criteria: [{ id: 'a', text: 'It is done' }] } });
    await request();
    await host.advance(MINUTE);
    const refused = await request();

    expect(await host.commitments()).toMatchObject([{ status: 'escalated' }]);
    expect(textOf(host.model.requests.agent.at(-1))).toContain('capacity_exhausted');
    expect(await refused.reply).toMatch(/^Done\./);
    expect(await refused.outcome).toMatchObject({ status: 'not_verified' });

    await host.operate('closeCommitment');
    expect(await (await request()).outcome).toMatchObject({ status: 'verified' });
  });

  test("a helper's commit meets the same cap", async () => {
    const host = await rig({
      agent: { openCommitments: 1 },
      script: {
        agent: [commit(), call('spawn', { prompt: 'Help' }), say('Started.')],
        helper: [commit('part'), hang],
      },
    });
    await host.say('Do it');

    expect(toolResults(host.model.requests.helper[1])).toMatchObject([
      { error: { code: 'capacity_exhausted' } },
    ]);
  });
});
