/** Files that come with a message: what is kept, what a model is given, and who may have them. */

import { expect, test, vi } from 'vitest';
import { StoreFailure } from '../../host/record/port.ts';
import { ModelError } from '../../src/index.ts';
import { nextTurn } from '../../src/sim/world/clock.ts';
import { refusal, served, until } from '../api/served.ts';
import { storeOnDisk } from '../privacy/support.ts';
import { DAY, rig } from '../support/rig.ts';
import { call, say, textOf } from '../support/script.ts';
import { reply } from '../support/tools.ts';
import { base64, filesIn, hashOf, MB, namesIn, pdf, png, seeing, seeingRig } from './files.ts';

const lastRequest = (host) => host.model.requests.agent.at(-1);
const where = { agent: 'default', conversation: 'main' };

test('bytes, base64 and a data URL are one file, which is stored once and in no other table', async () => {
  const host = await seeingRig();
  const photo = png();
  const forms = [
    photo.data,
    Uint8Array.from(photo.data).buffer,
    base64(photo).replace(/.{20}/g, '$&\r\n'),
    photo.data.toString('base64url'),
    `data:image/png;base64,${base64(photo)}`,
  ];
  for (const data of forms) await host.say('Look', { attachments: [{ ...photo, data }] });

  const sent = { ...photo, hash: hashOf(photo), data: base64(photo) };
  expect(filesIn(lastRequest(host))).toEqual(forms.map(() => sent));
  expect(host.store.count('blobs', {})).toBe(1);
  for (const table of ['messages', 'transcript', 'journal', 'actors', 'attachments'])
    expect(JSON.stringify(host.store.find(table, {}))).not.toContain(base64(photo).slice(0, 40));
});

test('a large file is written in steps, and a crash among them leaves none of it', async () => {
  const host = await seeingRig();
  const photo = png('large.png', MB);
  host.clock.slice = () => () => true;
  const message = { ...where, id: 'm', from: 'ann', text: 'Look', attachments: [photo] };
  host.host.sendMessage(message).catch(() => {});
  while (host.store.count('blobs', {}) < 2) await nextTurn();
  await host.crash();
  expect(host.store.count('blobs', {})).toBe(0);

  await host.say('Look', { attachments: [photo] });
  expect(filesIn(lastRequest(host))[0].data === base64(photo)).toBe(true);
  expect(host.store.count('attachments', {})).toBe(1);
});

/** Leaves the first parts of the files behind, as the commit after them fails. */
async function failAmidFiles(host, attachments, parts) {
  host.clock.slice = () => () => true;
  const { transaction } = host.store;
  const failing = vi.spyOn(host.store, 'transaction').mockImplementation((work) => {
    if (host.store.count('blobs', {}) >= parts) throw new StoreFailure('the disk is full');
    return transaction.call(host.store, work);
  });
  await expect(
    host.host.sendMessage({ ...where, id: 'lost', from: 'ann', text: 'Look', attachments }),
  ).rejects.toMatchObject({ code: 'store_unavailable' });
  failing.mockRestore();
  expect(host.store.count('blobs', {})).toBe(parts);
}

test.each([
  ['erasure', (host) => host.host.eraseConversation({ ...where, reason: 'on request' })],
  ['retention', (host) => host.advance(DAY)],
])('%s removes the files of a message whose commit failed', async (_, remove) => {
  const host = await rig({ options: { retention: { conversationDays: 5 } } });
  await host.say('Hello');
  await failAmidFiles(host, [png('large.png', MB)], 2);
  await remove(host);
  expect(host.store.count('blobs', {})).toBe(0);
});

test('files that are left by a crash during their removal go at the next start', async () => {
  const host = await rig();
  await failAmidFiles(host, [png('small.png'), png('large.png', MB)], 3);
  const where = { origin: 'unfinished', position: 0 };
  const { hash } = host.store.get('attachments', where);
  host.store.transaction(() => {
    host.store.apply({ op: 'remove', table: 'attachments', where });
    host.store.apply({ op: 'remove', table: 'blobs', where: { agent: 'default', hash } });
  });
  await host.crash();
  expect(host.store.count('blobs', {})).toBe(0);
});

test('the bytes decide the type, and what is no image or PDF is only named', async () => {
  const host = await seeingRig();
  const data = Buffer.from('hello');
  await host.say('Look', {
    attachments: [
      { ...png(), mediaType: 'image/jpeg' },
      'plan.docx',
      { name: 'a.zip', mediaType: 'application/zip', data },
      { name: 'b.png', mediaType: 'image/png', data },
    ],
  });

  expect(filesIn(lastRequest(host))).toMatchObject([{ mediaType: 'image/png' }]);
  expect(textOf(lastRequest(host))).toContain(
    'cannot read: ["plan.docx","a.zip (application/zip)","b.png (image/png, but damaged or of another type)"]',
  );
});

test.each([
  ['too_large', /attachments\[0\]: must be at most 10 MB/, () => [png('a', 10 * MB + 1)]],
  ['too_large', /14 MB in all/, () => [png('a', 8 * MB), png('b', 7 * MB)]],
  ['too_large', /at most 20 files/, () => Array.from({ length: 21 }, () => png())],
  [
    'invalid_input',
    /\[0\].data: must be bytes/,
    () => [{ ...png(), data: 'https://a.test/b.png' }],
  ],
  ['invalid_input', /\[0\].data: /, () => [{ name: 'a', mediaType: 'image/png' }]],
  ['invalid_input', /must be a name, or/, () => [7]],
])('%s: %s', async (code, message, attachments) => {
  const host = await seeingRig();
  await expect(host.say('Look', { attachments: attachments() })).rejects.toMatchObject({
    code,
    message: expect.stringMatching(message),
  });
  expect(host.store.count('blobs', {})).toBe(0);
});

test('a model that has not said that it can see is told what it is missing', async () => {
  const host = await rig();
  await host.say('Look', { attachments: [png()] });

  expect(filesIn(lastRequest(host))).toEqual([]);
  expect(textOf(lastRequest(host))).toContain('You cannot see these attachments: ["photo.png"]');
});

test('a file that is refused costs one call, once, and later files are still shown', async () => {
  const answer = (request) =>
    namesIn(request).includes('bill.pdf') ? new ModelError('rejected', 'no PDFs') : say('Seen.');
  const host = await seeingRig({ script: { agent: answer } });
  expect(await (await host.say('Look', { attachments: [png(), pdf()] })).reply).toBe('Seen.');
  await host.crash();
  await host.say('And this', { attachments: [png('next.png')] });

  const { agent: requests } = host.model.requests;
  expect(requests.map(namesIn)).toEqual([
    ['photo.png', 'bill.pdf'],
    ['photo.png'],
    ['photo.png', 'next.png'],
  ]);
  expect(textOf(requests[1])).toContain('You cannot see these attachments: ["bill.pdf"]');
  expect(requests[2].messages.slice(0, requests[1].messages.length)).toEqual(requests[1].messages);
});

test.each([
  ['an outage', new ModelError('outage', 'overloaded')],
  ['a rate limit', new ModelError('rate_limit', 'too many images a minute')],
])('%s takes no file out of the prompt', async (_, failure) => {
  const host = await seeingRig({ script: { agent: [failure, say('Seen.')] } });
  await host.say('Look', { attachments: [png()] });
  await host.advance(60_000);

  expect(host.model.requests.agent.map(namesIn)).toEqual([['photo.png'], ['photo.png']]);
});

test('when the window overflows, the earlier files go before the new one', async () => {
  const answer = (request) =>
    namesIn(request).length > 1 ? new ModelError('context', 'too long') : say('Seen.');
  const host = await seeingRig({ script: { agent: answer } });
  for (const name of ['a.pdf', 'b.pdf']) await host.say('Read', { attachments: [pdf(name)] });

  expect(namesIn(lastRequest(host))).toEqual(['b.pdf']);
});

test('a request holds at most 20 files, and only grows but when the oldest half goes', async () => {
  const host = await seeingRig();
  for (let sent = 1; sent <= 25; sent++) await host.say('Look', { attachments: [png(`${sent}`)] });

  const { agent: requests } = host.model.requests;
  const rewritten = requests.flatMap(({ messages }, at) => {
    const before = requests[at - 1]?.messages ?? [];
    return JSON.stringify(messages.slice(0, before.length)) === JSON.stringify(before)
      ? []
      : at + 1;
  });
  expect(rewritten).toEqual([21]);
  expect([requests[19], requests[20]].map((one) => namesIn(one).length)).toEqual([20, 10]);
  expect(textOf(requests[20])).toContain('no room here for these attachments: ["11"]');
});

test('a model that counts no tokens is not charged for base64 as if it were text', async () => {
  const host = await seeingRig();
  await host.say('Look', { attachments: [png('large', MB)] });

  expect(host.store.find('usage', {})[0].inputTokens).toBeLessThan(5_000);
});

test.each([
  [false, ['new.png']],
  [true, ['old.png', 'new.png']],
])('a helper with inherit %s sees %j', async (inherit, names) => {
  const host = await seeingRig({
    script: {
      agent: [say('Noted.'), call('spawn', { prompt: 'Describe it', inherit }), say('Asked.')],
      helper: reply('A pixel.'),
    },
  });
  for (const name of ['old.png', 'new.png']) await host.say('Look', { attachments: [png(name)] });

  expect(namesIn(host.model.requests.helper[0])).toEqual(names);
});

test('a file reaches no other conversation, and nobody once its message is revoked', async () => {
  const host = await seeingRig();
  const hash = hashOf(png());
  await host.say('Look', { attachments: [png()] });
  await host.say('Hello', { conversation: 'other', from: 'bob' });
  expect(filesIn(lastRequest(host))).toEqual([]);
  const elsewhere = host.host.getAttachment({ ...where, conversation: 'other', hash });
  await expect(elsewhere).rejects.toMatchObject({ code: 'not_found' });

  await host.host.revokeMaterial({ ...where, kind: 'message', id: 'm1' });
  await host.say('Hello');
  expect(JSON.stringify([lastRequest(host), await host.messages()])).not.toContain('photo.png');
  await expect(host.host.getAttachment({ ...where, hash })).rejects.toMatchObject({
    code: 'not_found',
  });
});

test('erasure removes the bytes from every file once nothing else refers to them', async () => {
  const { store, files } = storeOnDisk();
  const host = await seeingRig({ ports: { store } });
  const [own, shared] = [pdf('passport.pdf'), png()];
  await host.say('Look', { attachments: [own, shared] });
  await host.say('Look', { conversation: 'other', attachments: [shared] });
  const erase = (conversation) =>
    host.host.eraseConversation({ ...where, conversation, reason: 'on request' });
  const kept = () => [own, shared].map((file) => files().includes(base64(file)));

  expect(kept()).toEqual([true, true]);
  await erase('main');
  expect(kept()).toEqual([false, true]);
  expect(files()).not.toContain('passport');
  await erase('other');
  expect(kept()).toEqual([false, false]);
});

test('the API takes a file of over 2 MB, lists it, gives it back, and a backup holds it', async () => {
  const api = await served({ model: seeing() });
  const photo = png('large.png', 3 * MB);
  const { name, mediaType } = photo;
  const listed = { name, mediaType, hash: hashOf(photo), bytes: 3 * MB };
  expect((await api.say({ attachments: [{ ...photo, data: base64(photo) }] })).status).toBe(202);
  await until(() => expect(api.model.requests.agent.map(namesIn)).toEqual([[name]]));

  const here = '/api/agents/default/conversations/main';
  expect((await api.get(`${here}/messages`)).body.items[0].attachments).toEqual([listed]);
  expect(await api.get(`${here}/attachments/none`)).toMatchObject(refusal(404, 'not_found'));

  await api.host.backup({ path: `${api.data}/copy` });
  const restored = await served({ data: `${api.data}/copy` });
  const { data, ...rest } = (await restored.get(`${here}/attachments/${listed.hash}`)).body;
  expect([rest, data === base64(photo)]).toEqual([listed, true]);
});
