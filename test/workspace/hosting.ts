import { expect } from 'vitest';
import { readDocument } from '../../actors/kernel/documents.ts';
import { MINUTE, rig } from '../support/rig.ts';
import { call, say, textOf, verdict } from '../support/script.ts';
import { folder } from './folder.ts';

export const write = (path, content) => call('write_file', { path, content });
export const sh = (script) => ({ run: ['sh', '-c', script] });
export const done = say('Done.');
export const fix = write('answer', 'right');
export const PROJECT = { answer: 'wrong', 'test/check.sh': 'grep -q right answer\n' };
export const GUARDED = { checks: [{ command: 'sh test/check.sh' }], protect: ['test'] };
export const ansi = (text) => Buffer.from(text.replace('€', '\x80'), 'latin1');

/** `script` is made from the project, so that a model's step can change files behind the host's back. */
export async function hosting(files, script, { workspace, ...agent } = {}) {
  const project = folder(files);
  const host = await rig({
    script: typeof script === 'function' ? script(project) : script,
    agent: { workspace: { root: project.root, ...workspace }, ...agent },
  });
  // The clock is virtual and the disk is not, so time moves only while no effect is running.
  const isResting = async () => {
    await host.settle();
    if (host.store.count('outbox', {}) > 0) return false;
    const { status } = (await host.commitments()).at(-1);
    if (status === 'open') await host.advance(MINUTE);
    return ['completed', 'escalated', 'waiting'].includes(status);
  };
  const rest = async () => {
    await expect.poll(isResting, { timeout: 20_000, interval: 5 }).toBe(true);
    const { id, status } = await host.commitment(-1);
    const verdicts = host.store.find('verdicts', { commitment: id });
    const said = verdicts.flatMap(({ findings }) => findings.map(({ evidence }) => evidence));
    // Soon after the work closes, only its final diff is kept.
    const judged = readDocument(host.store, verdicts.at(-1)?.verification ?? '', 'diff');
    const diff = judged ?? (await host.host.getChanges({ id })).diff;
    return { status, verdicts, diff, evidence: said.join('\n') };
  };
  const ask = async (text = 'Do it', fields = {}) => {
    await host.say(text, fields);
    return rest();
  };
  return { ...project, host, ask, rest, requests: host.model.requests };
}

export const outcomeOf = async (...setting) => {
  const made = await hosting(...setting);
  return { ...made, ...(await made.ask()) };
};

export const objectsTo = (text) => (request) =>
  verdict({ a: 'pass', integrity: textOf(request).includes(text) ? 'fail' : 'pass' })(request);
