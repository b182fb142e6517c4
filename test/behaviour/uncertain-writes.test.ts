import { describe, expect, test, vi } from 'vitest';
import { UnknownResult } from '../../src/index.ts';
import { refusals, spyTool, whileStopped } from '../host/fixtures.ts';
import { DAY, MINUTE, rig, SECOND } from '../support/rig.ts';
import { call, commit, say, textOf, toolResults } from '../support/script.ts';
import { hang } from '../support/tools.ts';

const queued = () => Promise.reject(new UnknownResult('the job was only queued'));
const WAITING = { status: 'waiting', waitingFor: 'uncertain_write' };

async function posting(post, after = [say('Done.')], settings = {}) {
  const host = await rig({
    agent: { tools: [post], ...settings },
    script: { agent: [commit(), call('post', { to: 'a' }), ...after] },
  });
  await host.say('Post it');
  return host;
}

async function record(host, happened, index = 0) {
  const { id: receipt } = (await host.commitment(index)).receipts[0];
  await host.host.recordResult({ receipt, happened, by: 'olu', reason: 'seen in the log' });
  await host.settle();
}

test('a write is on record before it starts', async () => {
  const statuses = [];
  const post = spyTool('post', 'write', {
    run: () => statuses.push(host.store.find('receipts', {}).map(({ status }) => status)),
  });
  const host = await rig({
    agent: { tools: [post] },
    script: { agent: [commit(), call('post'), say('Done.')] },
  });
  await host.say('Post it');

  expect(statuses).toEqual([['started']]);
});

test('a crash between a write and its receipt: one write, one question, and work resumes on the answer', async () => {
  const post = spyTool('post', 'write', { run: hang });
  const host = await posting(post);
  await host.crash();
  await host.crash();
  await host.advance(DAY);

  expect(await host.commitment()).toMatchObject(WAITING);
  expect(await host.notices()).toEqual([expect.stringMatching(/^ann: .*not known.*post/)]);
  expect(host.model.counts()).toEqual({ agent: 3, writer: 1 });

  await record(host, true);
  expect(textOf(host.model.requests.agent.at(-1))).toContain('seen in the log');
  expect(await host.commitment()).toMatchObject({
    status: 'completed',
    receipts: [{ status: 'succeeded', decidedBy: 'olu' }],
  });
  expect(post.run).toHaveBeenCalledOnce();
});

test.each([
  ['runs out of time', { run: hang, timeoutSeconds: 5 }],
  ['only queued a job', { run: queued }],
  [
    'lost its connection',
    { run: () => Promise.reject(Object.assign(new Error('reset'), { code: 'ECONNRESET' })) },
  ],
])('a write that %s is not tried again, and cannot complete', async (_, fields) => {
  const post = spyTool('post', 'write', fields);
  const host = await posting(post, [
    call('post', { to: 'b' }),
    call('verify_commitment', { key: 'job' }),
    say('Done.'),
  ]);
  await host.advance(DAY);

  expect(post.run).toHaveBeenCalledOnce();
  expect(refusals(host)).toEqual(['result_unknown', 'result_unknown']);
  expect(await host.commitment()).toMatchObject(WAITING);
  await expect(host.operate('resumeCommitment')).rejects.toMatchObject({ code: 'not_allowed' });
});

test('a write that plainly failed asks nobody, and may be made again', async () => {
  const post = spyTool('post', 'write');
  post.run.mockRejectedValueOnce(new Error('400 Bad Request'));
  const host = await posting(post, [call('post', { to: 'a' }), say('Done.')]);

  expect(post.run).toHaveBeenCalledTimes(2);
  expect(await host.notices()).toEqual([expect.stringMatching(/^Verified/)]);
});

test('a write that is under way when its turn runs out of time is asked about', async () => {
  const post = spyTool('post', 'write', { run: hang });
  const host = await posting(post, [], { turn: { seconds: 60 } });
  await host.advance(10 * MINUTE);

  expect(await host.commitment()).toMatchObject(WAITING);
  expect(host.model.counts().verifier).toBeUndefined();
});

test('once it is recorded as not made, it may be made again, and the record stands', async () => {
  const post = spyTool('post', 'write');
  post.run.mockImplementationOnce(queued);
  const host = await posting(post, [say('Unsure.'), call('post', { to: 'a' }), say('Done.')]);
  await record(host, false);

  expect(await host.commitment()).toMatchObject({
    status: 'completed',
    receipts: [{ status: 'failed' }, { status: 'succeeded' }],
  });
  await expect(record(host, true)).rejects.toMatchObject({ code: 'not_allowed' });
});

test('a target stays reserved against other work, and a record releases that one alone', async () => {
  const post = spyTool('post', 'write', { target: ({ to }) => to });
  post.run.mockImplementationOnce(queued).mockImplementationOnce(queued);
  const agent = (request) => {
    const to = request.messages[0].text;
    return (
      [commit(), call('post', { to, n: conversations })][toolResults(request).length] ??
      say('Done.')
    );
  };
  const host = await rig({ agent: { tools: [post] }, script: { agent } });
  let conversations = 0;
  const tryToPost = async (to) => {
    await host.say(to, { conversation: `c${++conversations}` });
    return refusals(host);
  };
  await tryToPost('a');
  await tryToPost('b');
  await host.operate('cancelCommitment', {}, 1);
  expect(await tryToPost('a')).toEqual(['target_reserved']);
  expect(await tryToPost('c')).toEqual([]);

  await record(host, true, 0);
  expect(await tryToPost('a')).toEqual([]);
  expect(await tryToPost('b')).toEqual(['target_reserved']);
});

describe('an idempotent write', () => {
  const keysOf = ({ run }) => run.mock.calls.map(([, { idempotencyKey }]) => idempotencyKey);

  test('is run again after a crash under the same key, and nobody is asked', async () => {
    const post = spyTool('post', 'idempotent_write');
    post.run.mockImplementationOnce(hang);
    const host = await posting(post);
    await host.crash();
    await host.advance(SECOND);

    expect(keysOf(post)).toEqual(Array(2).fill(keysOf(post)[0]));
    expect(await host.notices()).toEqual([expect.stringMatching(/^Verified/)]);
  });

  test('that never gives a result goes to a person after three runs', async () => {
    const post = spyTool('post', 'idempotent_write', { run: queued });
    const host = await posting(post);
    await host.advance(DAY);

    expect(keysOf(post)).toEqual(Array(3).fill(keysOf(post)[0]));
    expect(await host.commitment()).toMatchObject(WAITING);
  });
});

describe('a tool that can recover', () => {
  function recovering(recovery) {
    const notes = [];
    const recover = (_, note) => {
      notes.push(note);
      return recovery;
    };
    const post = spyTool('post', 'write', { recover });
    post.run.mockImplementationOnce((_, { checkpoint }) => checkpoint({ job: 7 }).then(hang));
    return { post, notes };
  }

  test.each([
    [true, 1, 'completed'],
    [false, 2, 'completed'],
    ['unknown', 1, 'waiting'],
  ])('and says happened: %s has run %i times in all', async (happened, runs, status) => {
    const { post, notes } = recovering({ happened, result: 'found' });
    const host = await posting(post);
    await host.crash();

    expect(notes).toEqual([{ job: 7 }]);
    expect(post.run).toHaveBeenCalledTimes(runs);
    expect(await host.commitment()).toMatchObject({ status });
  });

  test('a write that was cut off is not made after its commitment is cancelled', async () => {
    const { post } = recovering({ happened: false });
    const host = await posting(post);
    const { id, version } = await host.commitment();
    await whileStopped(host, { tools: [post] }, (stopped) =>
      stopped.cancelCommitment({ id, version, reason: 'no longer wanted' }),
    );
    await host.start();

    expect(post.run).toHaveBeenCalledOnce();
  });
});

test('a send that outlasts the closing of its host is looked up by the next host only', async () => {
  const lookup = vi.fn(async () => ({ messageId: 'p1' }));
  const host = await rig({ options: { connectors: [{ name: 'chat', send: hang, lookup }] } });
  await host.say('Hello', { connector: 'chat' });
  await Promise.all([host.host.close(), host.advance(MINUTE)]);
  expect(lookup).not.toHaveBeenCalled();

  await host.start();
  expect(lookup).toHaveBeenCalledOnce();
});
