/** Files from tools, and what a verifier is shown of any file. */

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tool } from 'ai';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { resultOf } from '../../host/adapters/mcp/results.ts';
import { createHost, defineTool, ModelError, withAttachments } from '../../src/index.ts';
import { folder } from '../api/served.ts';
import { rig } from '../support/rig.ts';
import { call, calls, commit, say, scripted, textOf, verdict } from '../support/script.ts';
import { base64, filesIn, MB, namesIn, pdf, png, seeing, seeingRig } from './files.ts';

const camera = (run, fields = {}) =>
  defineTool({
    name: 'snap',
    description: 'Snap',
    effect: 'read',
    input: z.object({}),
    run,
    ...fields,
  });
const snap = call('snap');
const sdkCamera = (part) => ({
  snap: {
    ...tool({
      inputSchema: z.object({}),
      execute: () => base64(png()),
      toModelOutput: () => ({ type: 'content', value: [{ type: 'text', text: 'Here' }, part] }),
    }),
    effect: 'read',
  },
});

const [data, mediaType] = [base64(png()), 'image/png'];
const image = { type: 'image', data, mimeType: mediaType };
const resource = { type: 'resource', resource: { uri: 'a://b', mimeType: mediaType, blob: data } };

test.each([
  ['withAttachments', [camera(() => withAttachments({ ok: true }, [png()]))]],
  ['an MCP image', [camera(() => resultOf({ content: [image] }))]],
  [
    'an MCP resource',
    [camera(() => resultOf({ content: [resource], structuredContent: { data } }))],
  ],
  ['image-data', sdkCamera({ type: 'image-data', data, mediaType })],
  ['file-data', sdkCamera({ type: 'file-data', data, mediaType, filename: 'a.png' })],
  ['media', sdkCamera({ type: 'media', data, mediaType })],
  ['image-url with data', sdkCamera({ type: 'image-url', url: `data:image/png;base64,${data}` })],
])('%s reaches agent and verifier, and not the receipt', async (_, tools) => {
  const host = await seeingRig({
    agent: { tools },
    script: { agent: [commit(), snap, say('Done.')] },
  });
  await host.say('Take a picture');

  const { agent, verifier } = host.model.requests;
  expect(agent.at(-1).messages.findLast(({ name }) => name === 'snap').attachments).toMatchObject([
    { data, mediaType },
  ]);
  expect(filesIn(verifier[0])).toMatchObject([{ data }]);
  expect((await host.commitment()).status).toBe('completed');
  for (const table of ['receipts', 'transcript', 'journal', 'actors'])
    expect(JSON.stringify(host.store.find(table, {}))).not.toContain(data.slice(0, 40));
});

test("a tool's file that cannot be kept is named, and the call still counts", async () => {
  const files = [png('huge.png', 11 * MB), { name: 'odd' }, png()];
  const host = await seeingRig({
    agent: { tools: [camera(() => withAttachments('Taken', files))] },
    script: { agent: [snap, say('Done.')] },
  });
  await host.say('Take a picture');

  const [, request] = host.model.requests.agent;
  expect(namesIn(request)).toEqual(['photo.png']);
  expect(textOf(request)).toMatch(/Taken.*cannot see.*huge.png \(image.png, over 10 MB\)/);
});

test('the file of a call that was approved later comes with the news of it', async () => {
  const held = camera(() => withAttachments('Taken', [png()]), { needsApproval: true });
  const host = await seeingRig({ agent: { tools: [held] }, script: { agent: [snap, say('Ok.')] } });
  await host.say('Take a picture');
  const [{ id: receipt }] = host.store.find('receipts', {});
  await host.host.approveCall({ receipt, reason: 'fine' });
  await host.settle();

  expect(host.model.requests.agent.map(namesIn)).toEqual([[], [], ['photo.png']]);
});

test('read_file shows an image and a PDF, and no check proves anything absent from them', async () => {
  const workspace = folder();
  for (const { name, data } of [png(), pdf()]) writeFileSync(join(workspace, name), data);
  const read = (path) => call('read_file', { path });
  const model = seeing({ agent: [calls(read('photo.png'), read('bill.pdf')), say('Done.')] });
  const host = await createHost({
    data: ':memory:',
    model,
    agents: [{ id: 'default', workspace }],
  });
  onTestFinished(() => host.close());

  const check = { tool: 'read_file', args: { path: 'bill.pdf' }, op: 'not_contains', value: 'Due' };
  const commit = { checks: [check], allowance: { attempts: 1 } };
  const card = { criteria: [{ id: 'a', text: 'Both were read' }] };
  const question = { id: 'm', conversation: 'main', from: 'ann', text: 'Read', commit, card };
  const { outcome } = await host.agent('default').ask(question);

  expect((await outcome).status).not.toBe('verified');
  expect(textOf(model.requests.agent[1])).not.toContain('%PDF');
  expect(namesIn(model.requests.agent[1])).toEqual(['photo.png', 'bill.pdf']);
});

const WORK = { agent: [say('Noted.'), commit(), say('Done.')] };

async function refundFor(host) {
  await host.say('It broke', { attachments: [png()] });
  await host.say('Refund it');
  return host.commitment();
}

test('writer and verifier see a photo that came before the request', async () => {
  const host = await seeingRig({ script: WORK });

  expect((await refundFor(host)).status).toBe('completed');
  const { writer, verifier } = host.model.requests;
  expect([writer[0], verifier[0]].map(namesIn)).toEqual([['photo.png'], ['photo.png']]);
  expect(textOf(verifier[0])).toContain('said; attached: ["photo.png"]');
});

test('a verifier sees the last six results, and can fetch an earlier one before it reports', async () => {
  let taken = 0;
  const fetchFirst = (request) => {
    const number = Number(/\[#(\d+)[^\n]*attached: \["1"\]/.exec(textOf(request))[1]);
    return calls(call('read_evidence', { what: 'entry', number }), verdict('pass')(request));
  };
  const host = await seeingRig({
    agent: { tools: [camera(() => withAttachments('Taken', [png(`${++taken}`)]))] },
    script: {
      agent: [commit(), calls(...Array(7).fill(snap)), say('Done.')],
      verifier: [fetchFirst, verdict('pass')],
    },
  });
  await host.say('Take pictures');

  expect(host.model.requests.verifier.map((one) => namesIn(one).join(''))).toEqual([
    '234567',
    '2345671',
  ]);
  expect((await host.commitment()).status).toBe('completed');
});

const refusing = (request) =>
  filesIn(request).length > 0 ? new ModelError('rejected', 'no images') : verdict('pass')(request);

test.each([
  ['takes no images', () => scripted()],
  ['refuses the image', () => seeing({ verifier: refusing })],
])('no pass counts from a verifier that %s, where the agent saw one', async (_, made) => {
  const verifier = made();
  const host = await seeingRig({ script: WORK, agent: { models: { verifier } } });

  const { status, verdicts } = await refundFor(host);
  expect(status).toBe('waiting');
  expect(verdicts.at(-1).findings).toMatchObject([
    { status: 'blocked', evidence: expect.stringContaining('could not see ["photo.png"]') },
  ]);
  expect(textOf(verifier.requests.verifier.at(-1))).toContain('You cannot see these attachments');
});

test('where no model can see, the work goes on and the verdict says what was not seen', async () => {
  const { status, verdicts } = await refundFor(await rig({ script: WORK }));

  expect(status).toBe('completed');
  expect(verdicts.at(-1).summary).toContain('could not see ["photo.png"]');
});

test('a revoked photo reaches no reviewer', async () => {
  const host = await seeingRig({ script: WORK });
  await host.say('It broke', { attachments: [png()] });
  const what = { kind: 'message', id: 'm1' };
  await host.host.revokeMaterial({ agent: 'default', conversation: 'main', ...what });
  await host.say('Refund it');

  const { writer, verifier } = host.model.requests;
  expect(JSON.stringify([writer, verifier])).not.toContain('photo.png');
  expect(verifier).toHaveLength(1);
});
