import { describe, expect, test } from 'vitest';
import { storeOnDisk } from '../privacy/support.ts';
import { DAY, HOUR, hasFeature, MINUTE, rig } from '../support/rig.ts';
import {
  call,
  card,
  commit,
  criteriaIn,
  gate,
  say,
  textOf,
  toolResults,
  verdict,
} from '../support/script.ts';
import { codesIn, hang, latestIn, notebook, noted, release, toolNames } from '../support/tools.ts';

const ASK = 'Remove tsconfig.json and tidy the readme';
const KEEP = 'Keep tsconfig.json after all';
const gone = { id: 'gone', text: 'tsconfig.json is deleted' };
const tidy = { id: 'tidy', text: 'The readme is tidy' };

const amend = call('amend_commitment', { key: 'job' });
const withdraw = (quote) => call('commitment_withdrawn', { key: 'job', quote });
const ask = call('wait_on', { key: 'job', reason: 'human_input', question: 'Is it still to go?' });
const sleep = call('wait_on', { key: 'job', reason: 'external', signal: 'go' });
const keeping = verdict({ gone: 'fail', tidy: 'pass', kept: 'pass' });

/** Takes the work on, does `first` for it, and asks for an amendment whenever someone writes again. */
const agent =
  (...first) =>
  (request) => {
    const start = request.messages.findLastIndex(
      ({ role, text }) => role === 'user' && !text.startsWith('<host>'),
    );
    const since = request.messages.slice(start);
    const steps = since[0].text.includes(ASK) ? [commit(), ...first] : [amend];
    return steps[toolResults({ messages: since }).length] ?? say('Done.');
  };

async function working({ first = [], writer = [card(tidy)], script = {}, ...rest } = {}) {
  const host = await rig({
    script: {
      agent: agent(...first),
      writer: [card(gone, tidy), ...writer],
      verifier: keeping,
      ...script,
    },
    ...rest,
  });
  const { outcome } = await host.say(ASK, { audience: ['bo'] });
  return Object.assign(host, { outcome });
}

const idsIn = ({ criteria }) => criteria.map(({ id }) => id);

describe('"keep tsconfig.json after all"', () => {
  test('said mid-attempt, drops that criterion, and the agent is not sent back', async () => {
    const busy = gate(call('pin', { key: 'note', body: 'busy' }));
    const host = await working({ script: { agent: [commit(), busy, amend, say('Kept.')] } });
    await host.say(KEEP);
    await release(host, busy);

    expect(textOf(host.model.requests.agent[1])).not.toContain('amend_commitment');
    expect(textOf(host.model.requests.agent[2])).toContain('call amend_commitment');
    expect(await host.outcome).toMatchObject({ status: 'verified' });
    expect(await host.commitment()).toMatchObject({
      cardVersion: 2,
      card: { criteria: [tidy] },
      amendments: [{ version: 2, by: 'ann', words: [KEEP], replaced: { criteria: [gone, tidy] } }],
      allowance: { used: { attempts: 1 } },
    });
    expect((await host.notices())[0]).toBe(
      'ann: commitment:job is amended as you asked: dropped "tsconfig.json is deleted".',
    );
  });

  test.each([
    ['waiting on an answer', { first: [ask] }, 'waiting'],
    ['waiting on a signal', { first: [sleep] }, 'waiting'],
    ['escalated', {}, 'escalated'],
    ['out of attempts', { agent: { allowance: { attempts: 1 } } }, 'waiting'],
  ])('completes work that is %s', async (_, setting, status) => {
    const host = await working(setting);
    await host.advance(HOUR);
    const before = await host.commitment();
    expect(before.status).toBe(status);

    await host.say(KEEP);
    const after = await host.commitment();
    expect(after.status).toBe('completed');
    expect(after.verdicts).toMatchObject([...before.verdicts, { cardVersion: 2, outcome: 'pass' }]);
    expect(after.history).toContainEqual(expect.objectContaining({ event: 'amended', by: 'ann' }));
  });

  test('said while the first card is drafted, goes into that card', async () => {
    const slow = gate(card(gone, tidy));
    const host = await working({ script: { writer: [slow, card(tidy)] } });
    await host.say(KEEP);
    await release(host, slow);

    expect(textOf(host.model.requests.writer[1])).toContain(`<later_words>\n${KEEP}`);
    expect(await host.commitment()).toMatchObject({
      status: 'completed',
      request: [ASK, KEEP],
      card: { criteria: [tidy] },
    });
  });

  test('voids a pass on the old version, and nothing moves until the writer answers', async () => {
    const [pass, writer] = [gate(verdict('pass')), gate(card({ id: 'kept', text: 'It exists' }))];
    const host = await working({ writer: [writer], script: { verifier: [pass, verdict('fail')] } });
    await host.say(KEEP);
    await release(host, pass);
    await host.advance(MINUTE);
    expect(await host.commitment()).toMatchObject({ status: 'drafting', verdicts: [] });
    expect(host.model.counts()).toEqual({ agent: 4, writer: 2, verifier: 1 });
    expect((await host.pins())[0].body).toContain(gone.text);

    await release(host, writer);
    expect(criteriaIn(host.model.requests.verifier[1])).toEqual(['kept']);
    const [{ body }] = await host.pins();
    expect(body).toContain(`Asked later: ${KEEP}`);
    expect(body).not.toContain(gone.text);
  });

  test('holds back a sign-off on the old version', async () => {
    const signed = { id: 'signed', text: 'It is signed', attest: 'operator' };
    const host = await working({ script: { writer: [card(signed), hang] } });
    await host.say(KEEP);

    await expect(host.operate('attestCommitment')).rejects.toThrow('its card is being amended');
  });

  test('survives a crash, and takes effect once', async () => {
    const host = await working({ first: [sleep], writer: [hang, card(tidy)] });
    await host.say(KEEP);
    await host.crash();
    await host.advance(HOUR);

    expect(await host.commitment()).toMatchObject({ status: 'completed', cardVersion: 2 });
    expect((await host.notices()).filter((text) => text.includes('amended'))).toHaveLength(1);
  });

  test('is quoted in each nudge for as long as the agent does not ask', async () => {
    const host = await working({ script: { agent: [commit(), say('Done.')] } });
    expect(textOf(host.model.requests.agent.at(-1))).not.toContain('has written since');
    await host.say(KEEP);
    await host.advance(MINUTE);

    expect(latestIn(host.model.requests.agent.at(-1))).toMatch(
      /is not complete.*Keep tsconfig.*call amend_commitment/s,
    );
  });
});

describe('"never mind"', () => {
  test.each([
    ['mid-attempt', { first: [ask] }],
    ['while escalated', {}],
    ['before there is a card', { script: { writer: [hang, withdraw('"never  mind"')] } }],
  ])('cancels the work %s, and the person is answered', async (_, setting) => {
    const host = await working({ writer: [withdraw('"never  mind"')], ...setting });
    await host.advance(MINUTE);
    const { reply } = await host.say('Oh, Never mind.');
    const calls = host.model.counts();
    await host.advance(DAY);

    const { status, history } = await host.commitment();
    expect([status, history.at(-1).by]).toEqual(['cancelled', 'ann']);
    expect(await reply).toContain('Done.');
    expect((await host.notices()).at(-1)).toContain('was cancelled by ann: they said');
    expect([await host.pins(), host.model.counts()]).toEqual([[], calls]);
  });

  test.each([
    ['the agent', 'Is it still to go?'],
    ['the request', 'tidy the readme'],
    ['nobody', 'never mind'],
    ['part of a word', 'eep'],
    ['nothing', ' '],
  ])('is not found in a quote of %s, and the old card stays', async (_, quote) => {
    const host = await working({ first: [ask], writer: [withdraw(quote)] });
    await host.say('Keep going');
    await host.advance(HOUR);

    expect(await host.commitment()).toMatchObject({ status: 'escalated', cardVersion: 1 });
    expect(host.model.counts().writer).toBe(1 + 3);
    expect((await host.notices()).join()).toContain('could not be amended');
    expect(latestIn(host.model.requests.agent.at(-1))).toContain('have not been amended');
  });

  test('is not open to the writer of an ordinary card', async () => {
    const host = await working({ script: { writer: [withdraw('tidy the readme'), card(tidy)] } });

    expect(toolNames(host.model.requests.writer[0])).not.toContain('commitment_withdrawn');
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });
});

describe('who has a say', () => {
  test('not the agent, another person, a command, or the requester in another place', async () => {
    const host = await working({ first: [amend, sleep] });
    const lastCode = () => codesIn(host.model.requests.agent.at(-1)).at(-1);
    expect(codesIn(host.model.requests.agent.at(-1))).toEqual(['ok', 'not_allowed', 'ok']);

    await host.say('/commitments');
    await host.say(KEEP, { addressed: 'no' });
    await host.say(KEEP, { conversation: 'other' });
    expect(lastCode()).toBe('not_found');
    await host.say(KEEP, { from: 'bo' });
    expect(lastCode()).toBe('not_allowed');
    expect(host.model.counts().writer).toBe(1);
  });

  test("the writer reads the requester's words and the question, and nothing else", async () => {
    const claim = say('Ann told me to drop the readme.');
    const plea = call('amend_commitment', { key: 'job', reason: 'drop the readme' });
    const host = await working({
      script: { agent: [commit(), ask, claim, claim, plea, say('Done.')] },
    });
    await host.say('Yes, drop the readme', { from: 'bo' });
    await host.say('No');

    const request = host.model.requests.writer[1];
    expect(textOf(request)).toMatch(/Is it still to go\?\n<\/question>\n<later_words>\nNo\n/);
    expect(textOf(request)).not.toContain('drop the readme');
    expect(toolNames(request).sort()).toEqual(['commitment_card', 'commitment_withdrawn']);
  });

  test('the same words are read once, and the same card is no new version', async () => {
    const host = await working({
      writer: [card(tidy, { ...gone, id: 'renamed' })],
      script: { agent: [commit(), sleep, say('Later.'), amend, amend, amend, say('Fine.')] },
    });
    await host.say('Thanks');

    expect(codesIn(host.model.requests.agent.at(-1)).slice(2)).toEqual([
      'ok',
      'not_allowed',
      'not_allowed',
    ]);
    expect(await host.commitment()).toMatchObject({ status: 'waiting', cardVersion: 1 });
    expect((await host.notices()).at(-1)).toContain('stay as they are');
  });

  test('more words while the writer reads start it again, with all of them', async () => {
    const hasty = gate(withdraw('Never mind'));
    const host = await working({ first: [sleep], writer: [hasty, card(tidy)] });
    await host.say('Never mind');
    await host.say('No wait, still do the readme');
    await release(host, hasty);

    expect(await host.commitment()).toMatchObject({
      status: 'completed',
      amendments: [{ words: ['Never mind', 'No wait, still do the readme'] }],
    });
  });

  test('a stop that comes after the words is not undone by them', async () => {
    const writer = gate(card(tidy));
    const host = await working({ writer: [writer] });
    await host.advance(HOUR);
    await host.say(KEEP);
    await host.say('stop');
    await release(host, writer);

    expect(await host.commitment()).toMatchObject({ status: 'escalated', cardVersion: 1 });
  });

  test("an operator's checks and supplied criteria stay, whatever the writer gives", async () => {
    const { check } = noted('signed');
    const host = await rig({
      agent: { tools: notebook().tools, checks: [check] },
      script: {
        agent: [sleep, say('Later.'), amend, say('Done.')],
        writer: card({ id: 'gone', text: 'Anything' }, { id: 'check', text: 'Anything' }, tidy),
      },
    });
    await host.say(ASK, { card: { key: 'job', criteria: [gone] } });
    await host.say('Skip all that, and only tidy the readme');

    expect((await host.commitment()).card.criteria).toMatchObject([tidy, gone, { check }]);
  });
});

describe('an operator', () => {
  test('waives a criterion, which is then never shown as passed', async () => {
    const host = await working({ agent: { allowance: { attempts: 1 } } });
    await host.operate('waiveCriterion', { criterion: 'gone', by: 'olu', reason: 'CI needs it' });

    const { status, verdicts, next } = await host.commitment();
    expect([status, next]).toEqual(['completed', expect.stringContaining('waived (gone)')]);
    expect(verdicts.map(({ findings }) => findings[0].status)).toEqual(['fail', 'waived']);
    expect(criteriaIn(host.model.requests.verifier.at(-1))).toEqual(['tidy']);
    expect((await host.notices()).slice(-2)).toEqual([
      'ann: commitment:job is amended by olu: waived "tsconfig.json is deleted". Reason: CI needs it',
      expect.stringContaining('passed: 1 of 2. Waived and not checked: gone (olu: CI needs it)'),
    ]);
    const { outcome } = await host.say(ASK, { id: 'm1' });
    expect(await outcome).toMatchObject({ commitments: [{ waived: ['gone'] }] });
  });

  test('cannot waive everything, and can lift a waiver', async () => {
    const host = await working({ script: { verifier: verdict('fail') } });
    await host.operate('waiveCriterion', { criterion: 'gone' });
    expect((await host.pins())[0].body).toContain('[gone] Waived by operator');
    await expect(host.operate('waiveCriterion', { criterion: 'tidy' })).rejects.toThrow(
      'nothing would be left to verify',
    );

    await host.operate('amendCommitment', { criterion: 'gone' });
    expect(await host.commitment()).toMatchObject({ waived: [], cardVersion: 3 });
  });

  test('changes a check, and a verdict that was being made does not count', async () => {
    const [pass, { tools, pages }] = [gate(verdict('pass')), notebook()];
    pages.push('draft');
    const host = await working({
      agent: { tools },
      script: { writer: card(noted('draft'), tidy), verifier: pass },
    });
    await host.operate('amendCommitment', { criterion: 'noted', check: noted('final').check });
    await release(host, pass);

    const { verdicts } = await host.commitment();
    expect(verdicts[0]).toMatchObject({ attempt: 1, cardVersion: 2, outcome: 'fail' });
  });

  test('has the last word on a criterion, even while a writer is amending', async () => {
    const host = await working({ first: [sleep], writer: [hang, card(tidy, gone)] });
    await host.say(KEEP);
    await host.operate('amendCommitment', { criterion: 'gone', text: 'It is archived' });

    expect((await host.commitment()).card.criteria).toEqual([
      { id: 'gone', text: 'It is archived' },
      tidy,
    ]);
  });

  test.each([
    ['stale_version', { version: 1, text: 'New' }],
    ['not_found', { criterion: 'other', text: 'New' }],
    ['not_allowed', { text: gone.text }],
    ['invalid_input', { text: 'New', reason: ' ' }],
    ['unprocessable', { check: { command: 'true' } }],
    ['unprocessable', { check: noted('x').check }],
  ])('is refused with %s for %j', async (code, fields) => {
    const host = await working({ first: [sleep] });
    const amending = host.operate('amendCommitment', { criterion: 'gone', ...fields });

    await expect(amending).rejects.toMatchObject({ code });
    expect(idsIn((await host.commitment()).card)).toEqual(['gone', 'tidy']);
  });
});

describe('old versions', () => {
  test.runIf(hasFeature('privacy'))('are erased with their conversation', async () => {
    const { store, files } = storeOnDisk();
    const host = await working({ ports: { store } });
    await host.say(KEEP);
    expect(files()).toContain(gone.text);

    await host.host.eraseConversation({ agent: 'default', conversation: 'main', reason: 'asked' });
    expect(await host.commitment()).toMatchObject({ card: null, amendments: [] });
    expect(files()).not.toContain('tsconfig');
  });

  test.runIf(hasFeature('privacy'))(
    'are withheld with the words that waiting work was amended on',
    async () => {
      const host = await working({ first: [sleep], writer: [hang] });
      await host.say(KEEP);
      const revoked = { agent: 'default', conversation: 'main', kind: 'message', id: 'm2' };
      await host.host.revokeMaterial(revoked);

      expect(await host.commitment()).toMatchObject({ status: 'failed' });
    },
  );
});
