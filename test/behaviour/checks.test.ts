import { describe, expect, test } from 'vitest';
import { tempFolder } from '../host/fixtures.ts';
import { rig, SECOND } from '../support/rig.ts';
import {
  call,
  card,
  commit,
  criteriaIn,
  gate,
  say,
  textOf,
  toolResults,
} from '../support/script.ts';
import { hang, look, note, notebook, noted, reader, release } from '../support/tools.ts';

const DONE = [commit(), say('Done.')];
const cardOf = (check) => ({ criteria: [{ id: 'a', text: 'It holds', check }] });

describe('an exact check', () => {
  const ticket = { state: 'merged', labels: ['bug'], votes: 3, owner: null, 'a/b': { c: 1 } };

  test.each([
    ['/state', 'exists', undefined, 'pass'],
    ['/owner', 'exists', undefined, 'fail'],
    ['/constructor', 'exists', undefined, 'fail'],
    ['/missing', 'absent', undefined, 'pass'],
    ['/state', 'absent', undefined, 'fail'],
    ['/state', 'equals', 'merged', 'pass'],
    ['/votes', 'equals', '3', 'fail'],
    ['/a~1b', 'equals', { c: 1 }, 'pass'],
    ['/labels/0', 'not_equals', 'task', 'pass'],
    ['/missing', 'not_equals', 'task', 'fail'],
    ['/state', 'contains', 'merge', 'pass'],
    ['/labels', 'contains', 'bug', 'pass'],
    ['/labels', 'contains', 'bu', 'fail'],
    ['/labels', 'not_contains', 'task', 'pass'],
    ['/missing', 'not_contains', 'task', 'fail'],
    ['/votes', 'at_least', 3, 'pass'],
    ['/votes', 'at_most', 2, 'fail'],
  ])('%s %s %j is a %s, with no model', async (path, op, value, outcome) => {
    const host = await rig({ agent: { tools: [reader('ticket', () => ticket)] } });
    await host.say('Do it', { card: cardOf({ tool: 'ticket', args: {}, path, op, value }) });

    expect((await host.commitment()).verdicts).toMatchObject([
      { outcome, findings: [{ by: 'host' }] },
    ]);
    expect(host.model.counts()).toEqual({ agent: 1 });
  });

  test('it is run afresh, and not read from what the agent saw', async () => {
    const { pages, tools } = notebook();
    const answer = gate(say('Done.'));
    const host = await rig({
      agent: { tools },
      script: { agent: [commit(), note('hello'), look(), answer], writer: card(noted('hello')) },
    });
    await host.say('Note it');
    pages.pop();
    await release(host, answer);

    expect(await host.commitment()).toMatchObject({
      status: 'open',
      verdicts: [{ outcome: 'fail' }],
    });
  });

  test('one whose tool fails does not pass, even if it asks for an absence', async () => {
    const host = await rig({
      agent: { tools: [reader('ticket', () => Promise.reject(new Error('offline')))] },
    });
    await host.say('Do it', {
      card: cardOf({ tool: 'ticket', args: {}, path: '/open', op: 'absent' }),
    });

    expect((await host.commitment()).verdicts).toMatchObject([
      { outcome: 'fail', findings: [{ evidence: expect.stringContaining('offline') }] },
    ]);
  });

  test('while it fails the verifier is skipped; then the verifier gets only the rest', async () => {
    const host = await rig({
      agent: { tools: notebook().tools },
      script: { agent: [...DONE, note('hello'), say('Done.')], writer: card(noted('hello'), 'b') },
    });
    await host.say('Note it');
    expect(host.model.counts().verifier).toBeUndefined();

    await host.advance(SECOND);
    expect(host.model.requests.verifier.map(criteriaIn)).toEqual([['b']]);
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });

  test('the verifier cannot overrule it', async () => {
    const criteria = [
      { id: 'noted', status: 'fail', evidence: 'I doubt it' },
      { id: 'b', status: 'pass', evidence: 'Seen' },
    ];
    const host = await rig({
      agent: { tools: notebook().tools },
      script: {
        agent: [commit(), note('hello'), say('Done.')],
        writer: card(noted('hello'), 'b'),
        verifier: call('commitment_verdict', { key: 'job', criteria }),
      },
    });
    await host.say('Note it');

    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });

  test.each([
    ['a write', { tool: 'note', args: { text: 'x' }, op: 'exists' }, 'not a read-only tool'],
    ['an unknown tool', { tool: 'nothing', args: {}, op: 'exists' }, 'not a read-only tool'],
    ['a command', { command: 'true' }, 'check'],
  ])("a writer's check cannot be %s", async (_, check, reason) => {
    const host = await rig({
      agent: { tools: notebook().tools },
      script: { agent: DONE, writer: [card(...cardOf(check).criteria), hang] },
    });
    await host.say('Do it');

    expect(toolResults(host.model.requests.writer[1])[0].error.message).toContain(reason);
    expect(await host.commitment()).toMatchObject({ status: 'drafting', card: null });
  });
});

describe('the operator and the embedder', () => {
  test("their checks are added to the writer's card, and hold the work back", async () => {
    const host = await rig({ agent: { tools: notebook().tools, checks: [noted('one').check] } });
    await host.say('Do it', { commit: { checks: [noted('two').check] } });

    const { card: written, verdicts } = await host.commitment();
    expect(written.criteria.map(({ check }) => check?.value)).toEqual([undefined, 'one', 'two']);
    expect(verdicts).toMatchObject([{ outcome: 'fail' }]);
  });

  test('a whole card is pinned before the first call, with no writer', async () => {
    const host = await rig();
    const asked = await host.say('Do it', { card: cardOf() });

    expect(textOf(host.model.requests.agent[0])).toContain('[a] It holds');
    expect(await asked.outcome).toMatchObject({ status: 'verified' });
    expect(host.model.counts()).toEqual({ agent: 1, verifier: 1 });
  });

  test('a check that could never run is refused with the message', async () => {
    const host = await rig({ agent: { tools: notebook().tools } });

    const write = { tool: 'note', args: { text: 'x' }, op: 'exists' };
    await expect(host.say('Do it', { card: cardOf(write) })).rejects.toThrow(
      'not a read-only tool',
    );
    await expect(host.say('Do it', { card: cardOf({ command: 'true' }) })).rejects.toThrow(
      'need a workspace',
    );
    expect(await host.commitments()).toEqual([]);
  });
});

describe('a command check', () => {
  /** Commands are real processes, so this waits for the outcome and not for the clock. */
  async function checkedBy(code, agent = say('Done.')) {
    const host = await rig({
      agent: { workspace: tempFolder(), nudge: { escalateAfter: 1 } },
      script: { agent },
    });
    const asked = await host.say('Do it', {
      card: cardOf({ command: [process.execPath, '-e', code] }),
    });
    await asked.outcome;
    return host;
  }

  test.each([
    ['FAILED', 0, 'completed'],
    ['All tests passed', 1, 'escalated'],
  ])('one that prints "%s" and exits with %i leaves the work %s', async (text, exit, status) => {
    const host = await checkedBy(`console.log('${text}'); process.exitCode = ${exit}`);

    expect(await host.commitment()).toMatchObject({ status });
  });

  test('the agent may run it, and sees the tail of a failure', async () => {
    const code = `console.log('.'.repeat(200000), 6 * 7, 'failed'); process.exitCode = 1`;
    const host = await checkedBy(code, [call('run_check'), say('Done.')]);

    const [{ checks }] = toolResults(host.model.requests.agent[1]);
    expect(checks).toMatchObject([{ passed: false, output: expect.stringContaining('42 failed') }]);
    expect(checks[0].output.length).toBeLessThan(100_000);
  });

  test("the host's run is not a write, even if it leaves a file", async () => {
    const host = await checkedBy(`require('node:fs').writeFileSync('report.txt', 'ok')`);

    expect(await host.commitment()).toMatchObject({
      status: 'completed',
      receipts: [],
      verdicts: [{ outcome: 'pass' }],
    });
  });
});
