/** Stores a data folder of today's format, as a host leaves it when killed with work in every state. */

import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { MIGRATIONS } from '../../host/record/migrations.ts';
import { START } from '../../src/sim/world/clock.ts';
import { DEFINITION } from '../mcp/support.ts';
import { LEFT_AT, openCast } from './cast.ts';

const MOST_BYTES = 300 * 1_024;
const FILE = join(import.meta.dirname, `format-${MIGRATIONS.length}.tar.gz`);

const agent = 'default';
const reason = 'For the record';
const CARD = { summary: 'The job is done', criteria: [{ id: 'a', text: 'It is done' }] };

let sent = 0;

function voiceOf({ run }) {
  const tell = (conversation, text, fields = {}) =>
    run('sendMessage', { agent, id: `m${++sent}`, conversation, from: 'ann', text, ...fields });
  const mention = (scene, fields) => tell(scene, `Do the ${scene} job`, fields);
  const assign = (scene, { commit, ...fields } = {}) =>
    mention(scene, { commit: { key: scene, ...commit }, ...fields });
  return { tell, mention, assign };
}

/** Work that stays as it is while time passes. */
async function addLastingWork(cast) {
  const { tell, mention, assign } = voiceOf(cast);
  const named = async (scene) =>
    (await cast.commitments()).find(({ key }) => key === `commitment:${scene}`);

  const plain = ['completed', 'escalated', 'failed', 'question', 'access', 'signal', 'timer'];
  for (const scene of [...plain, 'poll', 'approval', 'uncertain']) await assign(scene);
  await assign('allowance', { commit: { allowance: { attempts: 1 } } });
  await assign('deadline', { commit: { deadline: '1m' } });
  const signed = { id: 'signed', text: 'It is signed', attest: 'operator' };
  await assign('attestation', { card: { ...CARD, criteria: [...CARD.criteria, signed] } });
  await assign('files', { agent: 'building', card: CARD });

  for (const [scene, operation] of [
    ['cancelled', 'cancelCommitment'],
    ['closed', 'closeCommitment'],
  ]) {
    await assign(scene);
    const { id, version } = await named(scene);
    await cast.run(operation, { id, version, reason });
  }
  await assign('paused', { agent: 'resting' });
  await cast.run('updateAgent', { agent: 'resting', settings: { commitments: false }, reason });

  await mention('offer', { agent: 'listening' });
  await mention('unsent', { connector: 'chat' });
  await tell('review', `/share ${(await named('signal')).id}`, { audience: ['bob'] });
  await mention('review');
  await tell('identity', '/link');
  const attachments = [{ name: 'bill.pdf', mediaType: 'application/pdf', data: btoa('%PDF-1.7') }];
  await tell('attachment', 'Here is the bill', { attachments });
}

async function addLedger({ run }) {
  const record = (statement, fields) =>
    run('recordObligation', { agent, statement, owedBy: 'bob', audience: ['*'], ...fields });

  await record('Book the room');
  await record('Send the agenda', { due: 'by Friday', premises: ['The meeting goes ahead'] });
  const { id: seen } = await record('Pay the invoice', { due: 'tomorrow' });
  await run('acknowledgeObligation', { agent, id: seen, reason });
  const { id: done } = await record('Return the key');
  await run('closeObligation', { agent, id: done, status: 'kept', reason });

  const daily = { rrule: 'FREQ=DAILY', timeZone: 'Europe/Berlin' };
  const first = '2030-01-01T10:00+01:00';
  const { id: duty } = await record('Water the plants', { ...daily, due: first });
  await run('satisfyOccurrence', { agent, id: duty, occurrence: first, reason });
  await record('Write the daily report', {
    ...daily,
    due: '2030-01-01T12:00+01:00',
    owedBy: agent,
    act: true,
  });
  await record('Stretch', {
    ...daily,
    due: '2030-01-01T15:00+01:00',
    owedBy: agent,
    reminder: true,
  });
  await run('sendNote', { agent, text: '# Standup\n\nBob will send the figures to Ann.' });
}

/** Work that is in flight when the host is killed. */
async function addPassingWork(cast) {
  const { tell, mention, assign } = voiceOf(cast);
  for (const scene of ['drafting', 'running', 'verifying', 'open', 'writing', 'helper'])
    await assign(scene);
  await tell('running', 'And keep it short');
  await mention('intake', { agent: 'listening' });
  await tell('lengthy', 'About the lengthy job. '.repeat(100), { agent: 'forgetful' });
  await mention('sending', { connector: 'chat' });
  await cast.run('sendNote', { agent, text: 'Minutes of the unread job' });

  const source = { agent, source: 'issues' };
  await cast.run('saveSource', { ...source, definition: DEFINITION });
  await cast.run('previewSource', source);
  await cast.run('enableSource', { ...source, reason });

  // Empties the write-ahead log, so that it holds only the last commits and stays small.
  await cast.store.scrub();
  const visit = { agent: 'visiting', conversation: 'visit', from: 'ann', name: 'commit' };
  await cast.run('callOutsideTool', { ...visit, args: { key: 'visit', description: 'Visit' } });
}

async function archive(scratch) {
  const [data, left] = [join(scratch, 'data'), join(scratch, 'left')];
  const cast = await openCast(data, { isStuck: true });
  await addLastingWork(cast);
  await addLedger(cast);
  await cast.advance(LEFT_AT - START);
  await addPassingWork(cast);

  cast.kill();
  cpSync(data, left, { recursive: true, filter: (path) => !path.endsWith('-shm') });
  cast.store.close();

  const anonymous = ['--owner=0', '--group=0', '--numeric-owner'];
  return execFileSync('tar', ['-cf', '-', ...anonymous, '-C', left, '.'], { maxBuffer: Infinity });
}

function fail(message) {
  console.error(message);
  process.exit(1);
}

const [flag, ...rest] = process.argv.slice(2);
if (rest.length > 0 || ![undefined, '--overwrite'].includes(flag))
  fail('Usage: npm run fixture [-- --overwrite]');
if (existsSync(FILE) && !flag) {
  fail(
    `${basename(FILE)} exists, and a released format's fixture must never change. Add a migration, ` +
      'or if this format is not released yet, run: npm run fixture -- --overwrite',
  );
}

const scratch = mkdtempSync(join(tmpdir(), 'pinhold-fixture-'));
const tar = await archive(scratch).finally(() => rmSync(scratch, { recursive: true }));
const leaked = [scratch, process.cwd(), homedir()].find(
  (path) => path.length > 1 && tar.includes(path),
);
if (leaked) fail(`The folder holds the path ${leaked}, so it could not be moved or shared.`);

const bytes = gzipSync(tar, { level: 9 });
if (bytes.length > MOST_BYTES) fail(`It has ${bytes.length} bytes. Keep it to ${MOST_BYTES}.`);
writeFileSync(FILE, bytes);
console.log(`Wrote ${basename(FILE)}, ${Math.ceil(bytes.length / 1_024)} KB.`);
