/** The ways around a conversation's history by which private words could still travel. */

import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool, ModelError } from '../../src/index.ts';
import { capturing, park, promise, request } from '../capture/support.ts';
import { spyTool } from '../host/fixtures.ts';
import { DAY, rig } from '../support/rig.ts';
import { call, card, commit, gate, say, textOf, toolResults, verdict } from '../support/script.ts';
import { hang, note, notebook, release } from '../support/tools.ts';
import { MARKER, onPlatform } from './support.ts';

const TEAM = { conversation: 'team', audience: ['bob'] };
const shown = async (host, conversation) => JSON.stringify(await host.messages(conversation));

/** Decides on the first commitment that the last review listed. */
const resolve = (action, reason) => (asked) => {
  const { id, version } = toolResults(asked).at(-1).items[0];
  return call('resolve_commitments', { decisions: [{ id, version, action, reason }] });
};

async function revoke(host, id = 'm1') {
  await host.host.revokeMaterial({ agent: 'default', conversation: 'main', kind: 'message', id });
  await host.settle();
}

test('a classifier is shown no command and no answer to one, so never a link code', async () => {
  const host = await capturing({});
  await host.say('Hello');
  const [, code] = /\/link (\w+)/.exec(await (await host.say('/link')).reply);
  await host.say(`/link ${code}`, { conversation: 'phone', from: 'sms' });
  await host.say('Hello again');
  await host.say('Hello from here', { conversation: 'phone', from: 'sms' });

  expect(JSON.stringify(host.model.requests)).not.toContain(code);
  expect(JSON.stringify(host.model.requests.classifier[2])).toContain('agent: Done.');
});

test("the reason for ending a group's work, given in a direct chat, stays there", async () => {
  const steps = [commit(), park('job'), say('Later.'), call('review_commitments')];
  const host = await rig({
    script: { agent: [...steps, resolve('cancel', MARKER), say('Sure?')] },
  });
  await host.say('Plan it', TEAM);
  await host.say(`Drop that, because of ${MARKER}`);
  await host.say('/confirm');

  expect((await host.notices('team')).at(-1)).toContain('cancelled by ann');
  expect(await shown(host, 'team')).not.toContain(MARKER);
  await host.say('Why?', TEAM);
  expect(JSON.stringify(host.model.requests.agent.at(-1))).not.toContain(MARKER);
});

describe('what is still under way when its source is cut off', () => {
  test('a promise that is being classified makes no offer', async () => {
    const slow = gate(promise(`Look into ${MARKER}`));
    const host = await capturing({ 'I will.': slow }, { agent: say('I will.') });
    await host.say(MARKER);
    await revoke(host);
    await release(host, slow);

    expect(await shown(host)).not.toContain(MARKER);
    expect(await host.commitments()).toEqual([]);
  });

  test('a message that is being classified is answered, without what its classifier read', async () => {
    const slow = gate(request(MARKER, `Write about ${MARKER}`));
    const host = await capturing({ 'Write that up': slow });
    await host.say(MARKER);
    const asked = await host.say('Write that up');
    await revoke(host);
    await release(host, slow);

    expect(await asked.reply).toBe('Done.');
    expect(JSON.stringify(host.model.requests.agent.slice(1))).not.toContain(MARKER);
  });

  test("a request that awaits its turn is recorded in its own words, not the classifier's", async () => {
    const host = await capturing(
      { 'Write that up': request(MARKER, `Write about ${MARKER}`) },
      { agent: [gate(say('Hm.')), say('Done.')] },
    );
    await host.say(MARKER);
    await host.say('Write that up');
    await revoke(host);

    expect(await host.statuses()).toEqual(['commitment:write-that-up completed']);
    const { agent, writer, verifier } = host.model.requests;
    expect(JSON.stringify([agent.slice(1), writer, verifier])).not.toContain(MARKER);
  });

  test('a write that ends later is told to nobody in its words', async () => {
    const slow = gate(null);
    const host = await rig({
      agent: { tools: notebook({ ready: slow }).tools },
      script: { agent: [commit(), note(MARKER), say('Fresh.')] },
    });
    await host.say(MARKER);
    await revoke(host);
    await release(host, slow);
    await host.say('Hello');
    expect(JSON.stringify(host.model.requests.agent.at(-1))).not.toContain(MARKER);
  });

  test('a write with an unknown result is asked about without its arguments', async () => {
    const host = await rig({
      agent: { tools: notebook({ ready: hang }).tools },
      script: { agent: [commit(), note(MARKER)] },
    });
    await host.say(MARKER);
    await revoke(host);
    await host.advance(DAY);

    expect((await host.notices()).at(-1)).toContain('it is not known whether note');
    expect(await shown(host)).not.toContain(MARKER);
  });

  test('a call that is held for approval can no longer be approved', async () => {
    const search = defineTool({
      name: 'search',
      description: 'Search',
      effect: 'read',
      needsApproval: true,
      input: z.object({ words: z.string() }),
      run: ({ words }) => ({ words }),
    });
    const host = await rig({
      agent: { tools: [search], approval: { approvers: ['ann'] } },
      script: { agent: [call('search', { words: MARKER }), say('Asked.')] },
    });
    await host.say(MARKER);
    const [{ id }] = host.store.find('receipts', { status: 'held' });
    await revoke(host);

    expect(await (await host.say(`/approve ${id}`)).reply).toMatch(/^No call/);
    await host.say('Hello');
    expect(JSON.stringify(host.model.requests.agent.slice(2))).not.toContain(MARKER);
  });

  test('a verification that was asked for where work was shared is not reported there', async () => {
    const slow = gate(verdict('pass'));
    const steps = [commit(MARKER), park(MARKER), say('Later.'), call('review_commitments')];
    const host = await rig({
      script: { agent: [...steps, resolve('verify'), say('Checking.')], verifier: slow },
    });
    await host.say('Plan it');
    const { id } = await host.commitment();
    await host.say(`/share ${id}`, TEAM);
    await host.say('Is it done?', TEAM);
    await host.say(`/unshare ${id}`);
    await release(host, slow);

    expect((await host.commitment()).status).toBe('completed');
    expect(await shown(host, 'team')).not.toContain(MARKER);
  });
});

test('the notice that the agent is paused drew on no source, and outlasts a cut-off', async () => {
  const host = await rig({
    script: { agent: [say('Hi.'), new ModelError('credentials', 'invalid key')] },
  });
  await host.say(MARKER);
  await host.say('Hello');
  await revoke(host);
  await host.say('Anyone there?');

  expect((await host.notices()).filter((text) => text.includes('paused'))).toHaveLength(1);
});

test('erasing a conversation takes its words out of the digests too', async () => {
  const digest = { conversation: 'digest', audience: ['ann'] };
  const host = await onPlatform({ agent: { digest: { ...digest, openAlert: 2 } } });
  await host.tell('direct', `Plan ${MARKER}`);
  await host.tell('team', 'Plan launch');
  await host.advance(DAY - 1);
  expect(await host.shown('digest')).toContain(MARKER);

  await host.host.eraseConversation({ agent: 'default', conversation: 'direct', reason: 'asked' });
  expect(await host.shown('digest')).toContain((await host.commitment()).id);
  const kept = [host.store.find('messages', {}), host.store.find('journal', {})];
  expect(JSON.stringify(kept)).not.toContain(MARKER);
});

test('a reply that is withheld while it is being sent is uncertain after a crash, not withdrawn', async () => {
  const connector = { name: 'chat', send: hang };
  const host = await rig({ script: { agent: say(MARKER) }, options: { connectors: [connector] } });
  await host.say('What is the word?', { id: 'asked', connector: 'chat' });
  const asked = { agent: 'default', conversation: 'main', kind: 'message', id: 'asked' };
  await host.host.revokeMaterial(asked);
  await host.crash();

  const { items } = await host.host.listDeliveries({ agent: 'default' });
  expect(items.find(({ role }) => role === 'agent').state).toBe('uncertain');
});

test('a message that only a verifier has read is cut off with the work', async () => {
  const first = gate(call('verify_commitment', { key: 'job' }));
  const script = { agent: [commit(), first, hang], writer: card('a'), verifier: hang };
  const host = await rig({ script });
  const audience = ['ann', 'bob'];
  await host.say('Do it', { audience });
  await host.say('The code is 4711', { from: 'bob', audience, addressed: 'no' });
  first.open();
  await host.settle();
  expect(textOf(host.model.requests.verifier[0])).toContain('4711');

  await revoke(host, 'm2');
  expect((await host.commitment()).status).toBe('failed');
});

test('a message that only the review of a call has read stops that call, with no commitment', async () => {
  const refund = spyTool('refund', 'write', { needsReview: true });
  const [first, review] = [gate(call('refund', {})), gate(verdict('pass'))];
  const host = await rig({
    agent: { commitments: false, tools: [refund] },
    script: { agent: [first, say('Done.')], verifier: review },
  });
  const audience = ['ann', 'bob'];
  await host.say('Refund it', { audience });
  await host.say('The code is 4711', { from: 'bob', audience, addressed: 'no' });
  await release(host, first);
  expect(textOf(host.model.requests.verifier[0])).toContain('4711');

  await revoke(host, 'm2');
  await release(host, review);
  expect(refund.run).not.toHaveBeenCalled();
  expect(await shown(host)).toContain('withheld (');
});

test.each([
  ['entry', (number) => ({ number }), 'failed'],
  ['entry', (number) => ({ number, from: 40 }), 'failed'],
  ['entries_before', () => ({}), 'failed'],
  ['entries_before', (number) => ({ number }), 'verifying'],
])(
  'revoking what an earlier verifier may have fetched since: %s, case %#',
  async (what, args, status) => {
    let number = 0;
    const fetch = gate(() => call('read_evidence', { what, ...args(number) }));
    const host = await rig({
      script: { agent: [commit(), say('Done.')], verifier: [fetch, hang] },
    });
    const audience = ['ann', 'bob'];
    await host.say('Do it', { audience });
    await host.say('The code is 4711', { from: 'bob', audience, addressed: 'no' });
    number = host.store.get('messages', { role: 'user', id: 'm2' }).ordinal;
    fetch.open();
    await host.settle();
    expect(textOf(host.model.requests.verifier[1]).includes('4711')).toBe(status === 'failed');

    await revoke(host, 'm2');
    expect((await host.commitment()).status).toBe(status);
  },
);
