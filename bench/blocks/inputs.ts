/** The largest messages, tool results and workspaces. */

import { randomBytes } from 'node:crypto';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { defineTool, type Host, type ModelReply } from '../../dist/src/index.js';
import { many } from '../growth/index.ts';
import { CRITERIA, call, instantModel, KEY, type Prompt } from '../support/job.ts';
import { drive, MB, repeat } from '../support/measure.ts';
import type { Scene } from './stage.ts';

const KB = 1_024;
const agent = 'default';

const prose = (bytes: number): string =>
  'The quick brown fox. '.repeat(bytes / 21 + 1).slice(0, bytes);
const message = (conversation: string, text = 'Hello', id = 'm') => ({
  id,
  conversation,
  from: 'ann',
  text,
});

/** The same id finds a message that has been sent. */
const outcomeOf = async (host: Host, question: Parameters<ReturnType<Host['agent']>['ask']>[0]) =>
  (await host.agent(agent).ask(question)).outcome;

function picture(bytes: number) {
  const data = Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), randomBytes(bytes - 8)]);
  return { name: 'photo.png', mediaType: 'image/png', data: data.toString('base64') };
}

export const messages: Scene = async (stage) => {
  const pins = Array.from({ length: 64 }, (_, n) => ({
    name: 'pin',
    args: { key: `pin-${n}`, body: prose(8 * KB) },
  }));
  let isPinning = false;
  const model = (prompt: Prompt): ModelReply => {
    if (prompt.role !== 'agent' || !isPinning) return { text: 'Noted.' };
    isPinning = false;
    return { toolCalls: pins };
  };
  const host = await stage.open({ model });
  const send = (size: string, conversation: string, fields: object) =>
    stage.call('sendMessage', size, { ...message(conversation), ...fields }, () =>
      outcomeOf(host, message(conversation)),
    );

  const text = prose(256 * KB);
  const audience = Array.from({ length: stage.upTo(10_000) }, (_, n) => `person-${n}`);
  const context = text.slice(2);
  await send(`256 KB with its context, to ${many(audience.length)} people`, 'wide', {
    text,
    context,
    audience,
  });
  const history = Array.from({ length: stage.upTo(1_000) }, () => ({
    role: 'user',
    text: prose(2_000),
  }));
  await send(`${many(history.length)} earlier messages`, 'seeded', { history });

  const attachments = [picture(stage.upTo(10 * MB)), picture(stage.upTo(4 * MB))];
  await send('14 MB of attachments', 'album', { attachments });
  const [sent] = (await host.listMessages({ agent, conversation: 'album' })).items;
  await stage.call('getAttachment', '10 MB', {
    conversation: 'album',
    hash: sent?.attachments?.[0]?.hash,
  });
  await stage.call('eraseConversation', '14 MB of attachments', { conversation: 'album' });

  isPinning = true;
  await send('a turn that sets 64 pins of 8 KB', 'pinned', {});
  await stage.call('listPins', '64 of 8 KB');
  await stage.call('getConversation', '64 pins of 8 KB', { conversation: 'pinned' });

  await host.stopHost({ reason: 'to fill a queue' });
  const [queued, long] = [stage.upTo(1_000), stage.upTo(500)];
  await repeat(queued, (n) => host.sendMessage({ agent, ...message('queue', prose(KB), `m${n}`) }));
  await stage.call('resumeHost', `${many(queued)} messages queued`, {}, () =>
    outcomeOf(host, message('queue', 'Hello', `m${queued - 1}`)),
  );

  const { cursor } = await host.latestCursor({});
  const aside = (n: number) => ({
    agent,
    ...message('long', text, `m${n}`),
    addressed: 'no' as const,
  });
  await drive(
    1,
    (n) => n < long,
    (n) => host.sendMessage(aside(n)),
  );
  await stage.call('listMessages', `${long} of 256 KB`, { conversation: 'long' });
  await stage.call('listEvents', `${long} messages of 256 KB`, { after: cursor });
};

export const results: Scene = async (stage) => {
  let result: unknown;
  let calls = 1;
  const input = z.object({});
  const tool = defineTool({
    name: 'fetch',
    description: 'Fetch',
    effect: 'read',
    input,
    run: () => result,
  });
  const model = (prompt: Prompt): ModelReply => {
    if (prompt.role !== 'agent') return instantModel(prompt);
    if (calls === 0) return { text: 'The job is done.' };
    const toolCalls = Array.from({ length: Math.min(calls, 8) }, () => ({
      name: 'fetch',
      args: {},
    }));
    calls -= toolCalls.length;
    return { toolCalls };
  };
  const host = await stage.open({ model, agents: [{ id: agent, tools: [tool] }] });

  const bytes = stage.upTo(100 * MB);
  const shapes: Record<string, () => unknown> = {
    text: () => Buffer.alloc(bytes, 'word ').toString(),
    rows: () =>
      Array.from({ length: bytes / 50 }, (_, id) => ({ id, name: 'a name of some length here' })),
    bytes: () => ({ body: Buffer.alloc(bytes) }),
  };
  for (const [shape, make] of Object.entries(shapes)) {
    [result, calls] = [make(), 1];
    await stage.during(`a tool result: ${Math.round(bytes / MB)} MB of ${shape}`, () =>
      outcomeOf(host, message(shape)),
    );
  }

  const count = stage.upTo(100);
  [result, calls] = [prose(MB - 2), count];
  const size = `${count} results of 1 MB`;
  const card = { key: KEY, summary: 'Fetch it', criteria: CRITERIA };
  const { commitments } = await stage.during(`a commitment: ${size}`, () =>
    outcomeOf(host, { ...message('work'), card }),
  );
  await stage.call('getOutcome', size, { conversation: 'work', id: 'm' });
  await stage.call('listReceipts', size, { status: 'succeeded' });
  await stage.call('getCommitment', size, { id: commitments[0]?.id });
  const [receipt] = (await host.listReceipts({ agent, status: 'succeeded', limit: 1 })).items;
  await stage.call('getReceipt', '1 MB', { receipt: receipt?.id });
  await stage.call('eraseConversation', size, { conversation: 'work' });
};

/** Lines of 32 bytes, no two alike. */
const code = (lines: number): string[] =>
  randomBytes(lines * 15)
    .toString('hex')
    .match(/.{30}/g)
    ?.map((line) => `${line};\n`) ?? [];

export const workspace: Scene = async (stage) => {
  const root = join(stage.folder, 'project');
  const files = stage.upTo(100_000);
  for (let n = 0; n < 2 * files; n++) {
    const folder = join(root, n < files ? 'src' : 'node_modules', `${Math.floor(n / 20)}`);
    if (n % 20 === 0 || n === files) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${n}.js`), n < files ? code(2).join('') : '');
  }
  // These are half of the 12 MB of text, and each is as long as a file that is kept may be.
  const long = Array.from({ length: 12 }, () => code(stage.upTo(16 * KB)));
  for (const [n, lines] of long.entries()) writeFileSync(join(root, `${n}.js`), lines.join(''));
  writeFileSync(join(root, 'large.log'), `${prose(79)}\n`.repeat(stage.upTo(16 * MB) / 80));

  // Together they fill a diff. Reversed lines are the hardest to compare.
  const edits = Object.entries({
    '0.js': long[0]?.toReversed().join('') ?? '',
    '1.js': code(stage.upTo(16 * KB)).join(''),
    '2.js': code(stage.upTo(16 * KB)).join(''),
    '3.js': '',
    'large.log': `${prose(63)}\n`.repeat(stage.upTo(16 * MB) / 64),
    ...Object.fromEntries(
      Array.from({ length: stage.upTo(500) }, (_, n) => [
        `src/${Math.floor(n / 20)}/${n}.js`,
        code(20).join(''),
      ]),
    ),
  }).map(([name, text]) => ({ path: join(root, name), bytes: Buffer.from(text) }));
  const rewrite = defineTool({
    name: 'rewrite',
    description: 'Rewrite',
    effect: 'write',
    input: z.object({}),
    async run() {
      for (const { path, bytes } of edits) await writeFile(path, bytes);
      return 'Rewritten.';
    },
  });

  const steps = [
    call('read_file', { path: 'large.log' }),
    // Detecting an encoding takes a millisecond, so to read every source would take minutes.
    call('search_files', { pattern: 'no such words', glob: '{large.log,*00.js}' }),
    call('write_file', { path: 'answer', content: 'right' }),
    call('rewrite', {}),
  ];
  const model = (prompt: Prompt): ModelReply =>
    prompt.role === 'agent' ? (steps.shift() ?? { text: 'Done.' }) : instantModel(prompt);
  const options = { model, agents: [{ id: agent, workspace: root, tools: [rewrite] }] };
  const host = await stage.open(options);

  const size = `${many(files)} sources, as many other files, a full diff`;
  const question = {
    ...message('main'),
    commit: { key: KEY, trackChanges: true, checks: [{ command: 'true' }] },
  };
  const card = { key: KEY, summary: 'Answer', criteria: CRITERIA };
  const { commitments } = await stage.during(`a checked commitment: ${size}`, () =>
    outcomeOf(host, { ...question, card }),
  );
  const id = commitments[0]?.id ?? '';
  await stage.call('getChanges', size, { id });
  const { version } = await host.getCommitment({ id });
  // A host that closes first sees to the baseline of the work that has just ended.
  await stage.call('cancelCommitment', size, { id, version }, () => stage.close());

  const { diff } = await (await stage.open(options)).getChanges({ id });
  if ((diff?.length ?? 0) < stage.upTo(4_000_000)) throw new Error('The diff is not full.');
  // A backup flushes each file, so both halves would take twice as long and show no more.
  renameSync(join(root, 'src'), join(stage.folder, 'src'));
  const path = join(stage.folder, 'backup');
  await stage.call('backup', `${many(files)} files`, { path, workspaces: true });
};
