import { describe, expect, test } from 'vitest';
import { DAY, MINUTE } from '../support/rig.ts';
import { hang, notebook, reader } from '../support/tools.ts';
import { MARKER, onPlatform } from './support.ts';

test('a word in a direct chat reaches no prompt or message of a group, whose work goes on meanwhile', async () => {
  const host = await onPlatform();
  await host.tell('team', 'Plan launch');
  await host.tell('direct', `Plan ${MARKER}`);
  await host.tell('team', 'List');
  await host.advance(DAY);
  await host.tell('team', 'List');

  const prompts = Object.values(host.model.requests)
    .flat()
    .map((request) => JSON.stringify(request));
  const ofTeam = prompts.filter((prompt) => prompt.includes('launch'));
  expect(ofTeam.length).toBeGreaterThan(5);
  expect(ofTeam.join()).not.toContain(MARKER);
  const leaked = host.sent.filter(({ text }) => text.includes(MARKER));
  expect([...new Set(leaked.map(({ conversation }) => conversation))]).toEqual(['direct']);
});

test('work is shown where everyone could see its origin, and is elsewhere as if it did not exist', async () => {
  const host = await onPlatform();
  await host.tell('team', 'Plan launch');
  await host.tell('direct', `Plan ${MARKER}`);
  expect(await host.tell('direct', 'List')).toContain('launch');

  const { id } = await host.commitment(1);
  const hidden = await host.tell('team', `Show ${id}`);
  const absent = await host.tell('team', 'Show c_none');
  expect(hidden.replaceAll(id, 'c_none')).toBe(absent);
});

describe('/share', () => {
  async function shared() {
    const host = await onPlatform();
    await host.tell('direct', `Plan ${MARKER}`);
    await host.tell('team', 'Plan launch');
    const { id } = await host.commitment();
    await host.tell('team', `/share ${id}`);
    return { host, id };
  }

  test("shows one's own work there, and nobody else can share it or learn that it exists", async () => {
    const { host, id } = await shared();
    expect(await host.tell('team', 'List', { from: 'bob' })).toContain(MARKER);

    const own = { from: 'bob' };
    expect(await host.tell('bobs', `/share ${id}`, own)).toBe(
      await host.tell('bobs', '/share c_none', own),
    );
    expect(await host.tell('bobs', 'List', own)).not.toContain(MARKER);
  });

  test('/unshare cuts off what was derived from it, and leaves what came before', async () => {
    const { host, id } = await shared();
    await host.tell('team', 'Copy');
    await host.tell('team', 'Do summary');
    expect(await host.shown('team')).toContain(MARKER);
    await host.tell('team', `/unshare ${id}`);

    expect(await host.statuses()).toEqual(['waiting', 'waiting', 'failed', 'completed']);
    expect(await host.shown('team')).not.toMatch(new RegExp(`${MARKER}|Verified`));
    expect(await host.notices('team')).toContain(
      "Some of the agent's work is withheld (2 replies, 2 commitments), because it drew on 1 commitment " +
        'that may no longer be shown here. Ask again for what you still need.',
    );

    const sends = host.sent.length;
    await host.crash();
    await host.tell('team', 'List');
    expect(host.lastPrompt()).not.toContain(MARKER);
    expect(host.lastPrompt()).toContain('Plan launch');

    await host.advance(2 * DAY);
    expect((await host.statuses()).slice(1, 3)).toEqual(['completed', 'failed']);
    const later = host.sent.slice(sends).filter(({ conversation }) => conversation === 'team');
    expect(JSON.stringify(later)).not.toContain(MARKER);
  });

  test('the cut-off follows derived work into further conversations', async () => {
    const { host, id } = await shared();
    await host.tell('team', 'Copy');
    expect(await host.tell('bobs', 'List', { from: 'bob' })).toContain(MARKER);

    await host.tell('direct', `/unshare ${id}`);
    expect(await host.shown('bobs')).not.toContain(MARKER);
    await host.tell('bobs', 'Hello', { from: 'bob' });
    expect(host.lastPrompt()).not.toContain(MARKER);
  });

  test('what follows a /clear is not derived from what came before it', async () => {
    const { host, id } = await shared();
    await host.tell('team', 'List');
    await host.tell('team', '/clear');
    await host.tell('team', 'Plan next');
    await host.tell('team', `/unshare ${id}`);

    expect(await host.shown('team')).not.toContain(MARKER);
    expect(await host.shown('team')).toContain('for Plan next');
    expect((await host.statuses()).at(-1)).toBe('waiting');
  });
});

describe('when members change', () => {
  test('a newcomer who could not see the source is not shown what came of it', async () => {
    const host = await onPlatform();
    await host.tell('direct', `Plan ${MARKER}`);
    expect(await host.tell('notes', 'List')).toContain(MARKER);

    expect(await host.tell('notes', 'Hello', { from: 'eve', members: ['ann', 'eve'] })).toContain(
      'for Hello',
    );
    expect(host.lastPrompt()).not.toContain(MARKER);
    expect(await host.shown('notes')).not.toContain(MARKER);
  });

  test('someone who has left the source loses what they drew from it', async () => {
    const host = await onPlatform();
    await host.tell('team', `Plan ${MARKER}`);
    await host.tell('bobs', 'Copy', { from: 'bob' });
    await host.tell('team', 'Bye bob', { members: ['ann'] });

    expect(await host.statuses()).toEqual(['waiting', 'failed']);
    expect(await host.shown('bobs')).not.toContain(MARKER);
  });

  test("only the conversation's own connector can say so", async () => {
    const host = await onPlatform();
    await host.say('Hello', { conversation: 'private' });
    const intruder = { conversation: 'private', from: 'eve', members: ['eve'] };
    await expect(host.say('Hi', intruder)).rejects.toMatchObject({ code: 'invalid_input' });
    await expect(host.say('Hi', { ...intruder, connector: 'chat' })).rejects.toMatchObject({
      code: 'forbidden',
    });
  });

  test('a conversation on a platform takes no message from anywhere else', async () => {
    const host = await onPlatform();
    await host.tell('direct', 'Hello');
    await expect(host.say('/clear', { conversation: 'direct' })).rejects.toThrow('lives on "chat"');
  });
});

describe('/link', () => {
  const phone = { from: 'sms:+15550100' };

  async function withCode() {
    const host = await onPlatform();
    await host.tell('direct', `Plan ${MARKER}`);
    const [command] = /\/link \w+/.exec(await host.tell('direct', '/link'));
    return { host, command };
  }

  test('joins two identities once, by a code that no model sees, until it is undone', async () => {
    const { host, command } = await withCode();
    expect(await host.tell('phone', 'List', phone)).not.toContain(MARKER);
    expect(await host.tell('phone', command.toUpperCase(), phone)).toMatch(/^Linked/);
    expect(await host.tell('phone', 'List', phone)).toContain(MARKER);

    expect(await host.tell('eves', command, { from: 'eve' })).toMatch(/^That code is wrong/);
    await host.tell('direct', 'Hello');
    expect(JSON.stringify(host.model.requests)).not.toContain(command.slice(6));

    await host.tell('phone', '/link off', phone);
    expect(await host.shown('phone')).not.toContain(MARKER);
  });

  test('a code runs out after ten minutes', async () => {
    const { host, command } = await withCode();
    await host.advance(11 * MINUTE);
    expect(await host.tell('phone', command, phone)).toMatch(/^That code is wrong/);
  });

  test('no code is given in a group, and one that is pasted there is spent', async () => {
    const { host, command } = await withCode();
    expect(await host.tell('team', '/link')).toMatch(/^Use \/link in a direct chat/);
    await host.tell('team', command);
    expect(await host.tell('bobs', command, { from: 'bob' })).toMatch(/^That code is wrong/);
  });
});

describe('revoking a source', () => {
  const revoke = async (host, kind, id, conversation = 'direct') => {
    await host.host.revokeMaterial({ agent: 'default', conversation, kind, id });
    await host.settle();
  };

  test('a message: live work fails for good, with a reason that has no content', async () => {
    const host = await onPlatform();
    await host.tell('direct', 'Hello');
    await host.tell('direct', `Plan ${MARKER}`);
    await revoke(host, 'message', 'm2');

    expect(await host.commitment()).toMatchObject({ status: 'failed', actions: [] });
    expect((await host.notices('direct')).at(-1)).toMatch(
      /^c_\w+ has failed .* 1 message that may/,
    );
    expect(await host.shown('direct')).not.toContain(MARKER);
    await host.tell('direct', 'List');
    expect(host.lastPrompt()).toContain('Hello');
    expect(host.lastPrompt()).not.toContain(MARKER);

    const before = await host.shown('direct');
    await revoke(host, 'message', 'm2');
    expect(await host.shown('direct')).toBe(before);
  });

  test('a message that has not had its turn records nothing', async () => {
    const host = await onPlatform({
      agent: { tools: [reader('pages', hang)] },
    });
    await host.say('Read', { conversation: 'direct', audience: ['bob'] });
    await host.say(`Do ${MARKER}`, { conversation: 'direct', from: 'bob', commit: {} });
    await revoke(host, 'message', 'm2');
    await host.say('stop', { conversation: 'direct' });

    expect(await host.commitments()).toEqual([]);
    expect(JSON.stringify(host.model.requests)).not.toContain(MARKER);
  });

  test('a tool result', async () => {
    const { pages, tools } = notebook();
    pages.push(MARKER);
    const host = await onPlatform({ agent: { tools } });
    expect(await host.tell('direct', 'Read')).toContain(MARKER);

    const [receipt] = (await host.host.listReceipts({ agent: 'default', status: 'succeeded' }))
      .items;
    await revoke(host, 'receipt', receipt.id);
    await host.tell('direct', 'Hello');
    expect(host.lastPrompt() + (await host.shown('direct'))).not.toContain(MARKER);
  });

  test('a finished commitment keeps its status, and its notice is withheld', async () => {
    const host = await onPlatform();
    await host.tell('direct', 'Do job');
    await revoke(host, 'commitment', (await host.commitment()).id);
    expect(await host.statuses()).toEqual(['completed']);
    expect(await host.shown('direct')).not.toContain('Verified');
  });

  test('a commitment that was withheld for a later source is still taken back from its start', async () => {
    const host = await onPlatform();
    await host.tell('direct', 'Plan launch');
    await host.tell('direct', 'List');
    await host.tell('direct', 'Hello');
    const { id } = await host.commitment();
    await host.advance(DAY + MINUTE);
    await revoke(host, 'message', 'm3');
    await host.tell('direct', 'Hello');
    expect([await host.shown('direct'), host.lastPrompt().includes(id)]).toEqual([
      expect.not.stringContaining('Verified'),
      true,
    ]);

    await revoke(host, 'commitment', id);
    await host.tell('direct', 'Hello');
    expect(host.lastPrompt()).not.toContain(id);
    const notices = await host.notices('direct');
    await revoke(host, 'commitment', id);
    expect(await host.notices('direct')).toEqual(notices);
  });

  test('an erased commitment takes nothing later with it', async () => {
    const host = await onPlatform();
    await host.tell('direct', 'Do job');
    await host.host.eraseConversation({
      agent: 'default',
      conversation: 'direct',
      reason: 'asked',
    });
    await host.tell('direct', 'Hello');
    const shown = await host.shown('direct');
    await revoke(host, 'commitment', (await host.commitment()).id);
    expect(await host.shown('direct')).toEqual(shown);
  });

  test('one of another conversation is not found', async () => {
    const host = await onPlatform();
    await host.tell('direct', 'Hello');
    await host.tell('team', 'Hello');
    await expect(revoke(host, 'message', 'm1', 'team')).rejects.toMatchObject({
      code: 'not_found',
    });
  });
});
