/** Under a memory cap, each stated limit takes what is at it, and quickly refuses what is past it. */

import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { answering, eventually } from '../../processes/site.ts';
import { call, say, textOf, verdict } from '../../support/script.ts';

// Written out, and not imported, so that a change to a limit shows here.
const KB = 1_024;
const MB = 1_024 * KB;

const HEAP_MB = 128;
/** All that the process may write to, buffers and thread stacks included. */
const DATA_MB = 512;
const QUICK_MS = 5_000;

export const script = {
  agent({ messages }) {
    if (messages.some(({ role }) => role === 'tool')) return say('Done.');
    const bytes = /Dump (\d+)/.exec(messages[0].text)?.[1];
    // Any other turn never ends, so that messages queue behind it.
    return bytes ? call('dump', { bytes: Number(bytes) }) : new Promise(() => {});
  },
  verifier: verdict('pass'),
  reader: call('note_obligations', { obligations: [] }),
};

const text = (length) => 'x'.repeat(length);
const nested = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}`;

/** A body that declares no length, and goes on until the host stops reading. */
async function* flood(bytes) {
  const piece = Buffer.alloc(MB, ' ');
  for (let sent = 0; sent < bytes; sent += MB) yield piece;
}

/** Each way in gives the refusal, or nothing if the input was taken. */
function waysIn(host) {
  let made = 0;
  const fresh = () => `n${++made}`;

  async function post(path, fields) {
    const body = typeof fields === 'string' ? fields : JSON.stringify(fields);
    const response = await host.send(`/agents${path}`, { body });
    const { error, result } = await response.json();
    const refusal = error ?? result?.error;
    return refusal && { status: response.status, ...refusal };
  }
  const envelope = (fields) => ({
    id: fresh(),
    conversation: fresh(),
    from: 'ann',
    text: 'Hello',
    addressed: 'no',
    ...fields,
  });
  const raw = (body) => post('/default/messages', body);
  const pin = (args, conversation = fresh()) =>
    post(`/visitor/conversations/${conversation}/calls`, { from: 'ann', name: 'pin', args });

  return { post, raw, pin, envelope, message: (fields) => raw(envelope(fields)) };
}

/** `offer` gives the host an input of that size. `huge` is far past the limit. */
function limitsOf({ post, raw, pin, envelope, message }) {
  const criteria = (length) => Array.from({ length }, (_, id) => ({ id: `c${id}`, text: 'Holds' }));
  return [
    {
      name: 'message',
      limit: 256 * KB,
      huge: 1.9 * MB,
      says: /256 KB/,
      offer: (size) => message({ text: text(size) }),
    },
    {
      name: 'request body',
      limit: 2 * MB,
      huge: 15 * MB,
      says: /2 MB/,
      offer: (size) => raw(JSON.stringify(envelope()).padEnd(size)),
    },
    {
      name: 'note',
      limit: 2 * MB,
      huge: 15 * MB,
      says: /2 MB/,
      offer: (size) => post('/default/notes', { text: text(size - '{"text":""}'.length) }),
    },
    {
      name: 'JSON depth',
      limit: 64,
      huge: 1_000_000,
      says: /64/,
      offer: (size) =>
        raw(JSON.stringify(envelope({ context: 0 })).replace(/0}$/, `${nested(size - 1)}}`)),
    },
    {
      name: 'key',
      limit: 128,
      huge: MB,
      says: /128/,
      offer: (size) => pin({ key: text(size), body: 'A pin' }),
    },
    {
      name: 'pin body',
      limit: 8 * KB,
      huge: MB,
      says: /8 KB/,
      offer: (size) => pin({ key: 'goal', body: text(size) }),
    },
    {
      name: 'criteria',
      limit: 20,
      huge: 50_000,
      says: /20/,
      offer: (size) =>
        message({ addressed: 'yes', card: { summary: 'Done', criteria: criteria(size) } }),
    },
    {
      name: 'statement',
      limit: 500,
      huge: MB,
      says: /500/,
      offer: (size) => post('/default/obligations', { statement: text(size) }),
    },
  ];
}

async function fill(count, offer) {
  for (let done = 0; done < count; done += 50) {
    const some = Array.from({ length: Math.min(50, count - done) }, (_, at) => offer(done + at));
    assert.deepEqual((await Promise.all(some)).filter(Boolean), []);
  }
}

/** The check would pass on the whole result. Gives the receipt and the outcome. */
async function dump(host, { message }, bytes) {
  const check = { tool: 'dump', args: { bytes }, op: 'contains', value: 'x' };
  const card = { summary: 'Done', criteria: [{ id: 'a', text: 'It has an x', check }] };
  const commit = { key: `dump-${bytes}`, allowance: { attempts: 1 } };
  assert.equal(await message({ addressed: 'yes', text: `Dump ${bytes}`, card, commit }), undefined);

  const { id } = (await host.commitments()).find(({ key }) => key.endsWith(commit.key));
  return eventually(async () => {
    const { receipts, verdicts } = await host.request(`/commitments/${id}`);
    return [receipts[0].cut, verdicts[0].outcome === 'pass'];
  });
}

export async function run(stage, _dice, size) {
  const env = { NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}` };
  const under = ['prlimit', `--data=${DATA_MB * MB}`];
  const host = await answering(stage.startHost({ env, under }));
  const ways = waysIn(host);
  let [refusals, slowestMs] = [0, 0];

  async function refuses(name, says, offer) {
    const began = performance.now();
    const refusal = await offer();
    const tookMs = Math.round(performance.now() - began);
    assert.match(refusal?.message ?? 'It was taken', says, `${name}: ${refusal?.message}`);
    assert(refusal.status < 500 && refusal.message.length < KB, `${name}: it is no plain refusal`);
    assert(tookMs < QUICK_MS, `${name}: the refusal took ${tookMs} ms`);
    [refusals, slowestMs] = [refusals + 1, Math.max(slowestMs, tookMs)];
    return refusal;
  }

  try {
    assert.deepEqual(await dump(host, ways, MB - KB), [false, true]);
    assert.deepEqual(await dump(host, ways, 16 * MB), [true, false]);

    const limits = limitsOf(ways);
    for (const { name, limit, offer } of limits)
      assert.equal(await offer(limit), undefined, `${name}: what is at the limit was refused`);

    const pin = (index) => ways.pin({ key: `pin-${index}`, body: text(8 * KB) }, 'pinned');
    await fill(64, pin);
    const queue = (fields) => ways.message({ conversation: 'busy', addressed: 'yes', ...fields });
    // The longest text there may be, and one over which a careless pattern would take minutes.
    await queue({ text: `${'Busy <'.padEnd(256 * KB - 1)}.` });
    const isBusy = () => stage.model.log.some((asked) => textOf(asked).includes('Busy'));
    await eventually(() => assert(isBusy(), 'The longest message started no turn'));
    await fill(1_000, () => queue());

    for (let round = 0; round < Math.ceil(size / 20); round++) {
      for (const { name, limit, huge, says, offer } of limits) {
        await refuses(name, says, () => offer(limit + 1));
        await refuses(`a huge ${name}`, says, () => offer(Math.floor(huge)));
      }
      await refuses('pins', /64/, () => pin(64));
      assert.equal((await refuses('queue', /1,?000/, queue)).status, 429);

      // The host answers or hangs up. Either way it keeps none of it.
      const endless = { body: flood(2 * DATA_MB * MB), duplex: 'half' };
      const answer = await host.send('/agents/default/messages', endless).catch(() => undefined);
      assert.equal(answer?.status ?? 413, 413);
    }

    const { items: pins } = await host.request('/agents/visitor/pins');
    assert.equal(pins.filter(({ conversation }) => conversation === 'pinned').length, 64);
    assert.equal(await ways.message({}), undefined);
  } catch (error) {
    throw new Error(`${error.message}\n${host.output().slice(-2_000)}`, { cause: error });
  }

  const status = await readFile(`/proc/${host.pid}/status`, 'utf8');
  const peakResidentMb = Math.round(Number(/VmHWM:\s+(\d+)/.exec(status)[1]) / KB);
  return { refusals, slowestMs, peakResidentMb };
}
