/** Evidence that goes stale or differs between runs, tried against the real host on real files. */

import { describe, expect, test, vi } from 'vitest';
import { call, card, commit, verdict } from '../support/script.ts';
import {
  done,
  fix,
  GUARDED,
  hosting,
  objectsTo,
  outcomeOf,
  PROJECT,
  sh,
  write,
} from './hosting.ts';

describe('a baseline outlives its key', () => {
  /** Empties the test, and commits under a new key whenever a person says "try again". */
  function gutter(gut = write('test/check.sh', '')) {
    let keys = 0;
    const steps = [commit(), gut];
    return (request) => {
      if (steps.length > 0) return steps.shift();
      const said = request.messages.findLast(({ volatile }) => !volatile);
      const isAsked = said.role === 'user' && said.text.endsWith('try again');
      return isAsked ? commit(`again${++keys}`) : done;
    };
  }
  const setting = { ...GUARDED, workspace: { commands: { gut: sh(': > test/check.sh') } } };

  test.each([
    ['a file tool', undefined],
    ['a command', call('gut')],
  ])(
    'a test emptied by %s is not the baseline of the next key, or the one after',
    async (_, gut) => {
      const { ask, host } = await hosting(PROJECT, { agent: gutter(gut) }, setting);
      expect((await ask()).status).toBe('escalated');

      for (const index of [0, 1]) {
        if (index === 1) await host.operate('cancelCommitment', {}, index);
        const { status, evidence } = await ask('try again');
        expect(status).toBe('escalated');
        expect(evidence).toContain('test/check.sh (changed)');
      }
      expect(await host.commitments()).toHaveLength(3);
    },
  );

  test('nor is one emptied just before the next key, with no verdict between', async () => {
    const wait = call('wait_on', { key: 'job', reason: 'human_input', question: 'Well?' });
    const agent = [commit(), call('gut'), wait, done, commit('other'), done];
    const { ask } = await hosting(PROJECT, { agent }, setting);
    expect(await ask()).toMatchObject({ status: 'waiting', verdicts: [] });

    const { status } = await ask('Other work', { conversation: 'side' });
    expect(status).toBe('escalated');
  });

  test('nor is it for work that is judged as it stands before it has a baseline', async () => {
    let other = {};
    const wait = call('wait_on', { key: 'job', reason: 'human_input', question: 'Well?' });
    const verify = () =>
      call('resolve_commitments', { decisions: [{ ...other, action: 'verify' }] });
    const agent = [commit(), call('gut'), wait, done, commit('other'), verify, done];
    const { ask, host } = await hosting(PROJECT, { agent }, setting);
    await ask();

    const { workspace } = host.core.agent('default');
    vi.spyOn(workspace, 'of').mockReturnValueOnce({
      ...workspace,
      scan: () => new Promise(() => {}),
    });
    await host.say('Other work');
    await host.say('/stop');
    const { id, version } = await host.commitment(1);
    other = { id, version };
    await host.say('Is it done?');

    await expect
      .poll(() => host.store.get('verdicts', { commitment: id }), { timeout: 20_000 })
      .toMatchObject({
        outcome: 'fail',
        findings: expect.arrayContaining([
          expect.objectContaining({ id: 'protected', status: 'fail' }),
        ]),
      });
  });

  test('without protection, the verifier of the next key still sees the damage', async () => {
    const { ask } = await hosting(
      PROJECT,
      { agent: gutter(), verifier: objectsTo('-grep') },
      { checks: GUARDED.checks },
    );
    await ask();
    const { status, diff } = await ask('try again');
    expect(status).toBe('escalated');
    expect(diff).toContain('-grep');
  });

  test.each([
    ['restores the test', PROJECT['test/check.sh']],
    ['writes another test', 'test -s answer\n'],
  ])('the next key passes once the person %s', async (_, content) => {
    const { ask, write } = await hosting(PROJECT, { agent: gutter(call('gut')) }, setting);
    await ask();
    write('test/check.sh', content);
    write('test/more.sh', 'true');
    write('answer', 'right');

    expect((await ask('try again')).status).toBe('completed');
  });

  test("a move or deletion makes its own files the work's, and no others", async () => {
    const files = { ...PROJECT, 'old/a': '1', junk: '2', notes: '3' };
    const { ask } = await hosting(
      files,
      (project) => ({
        agent: [
          commit(),
          call('move_file', { from: 'old', to: 'new' }),
          call('delete_file', { path: 'junk' }),
          () => {
            project.write('notes', "a person's");
            return call('wait_on', { key: 'job', reason: 'human_input', question: 'Well?' });
          },
          done,
          ...[commit('other'), fix, done],
        ],
      }),
      GUARDED,
    );
    await ask();
    const { diff } = await ask('Other work', { conversation: 'side' });
    expect(diff.split('\n\n')[0].split('\n').sort()).toEqual([
      'added: new/a',
      'changed: answer',
      'removed: junk',
      'removed: old/a',
    ]);
  });

  test("a person's edit stays theirs, though the old key is tried on it first", async () => {
    const { ask, write, host, rest } = await hosting(PROJECT, { agent: gutter() }, setting);
    await ask();
    write('test/check.sh', 'test -s answer\n');
    await host.operate('resumeCommitment');
    expect((await rest()).status).toBe('escalated');

    expect((await ask('try again')).status).toBe('completed');
  });
});

describe('a pass is bound to the workspace', () => {
  const meddling = (change) => (request) => {
    change();
    return verdict('pass')(request);
  };

  test('another conversation breaks a protected check while the verifier thinks', async () => {
    let release: () => void;
    const held = new Promise((resolve) => {
      release = resolve;
    });
    const agent = [commit(), fix, done, commit('other'), write('test/check.sh', 'exit 1'), done];
    const verifier = async (request) => held.then(() => verdict('pass')(request));
    const { host, requests, read, rest } = await hosting(PROJECT, { agent, verifier }, GUARDED);
    const until = (look) => expect.poll(() => host.settle().then(look), { timeout: 20_000 });

    await host.say('Fix it');
    await until(() => requests.verifier.length).toBe(1);
    await host.say('Break it', { conversation: 'side' });
    await until(() => read('test/check.sh')).toBe('exit 1');
    release();
    await rest();

    const { id, status } = await host.commitment(0);
    const [first, second] = host.store.find('verdicts', { commitment: id });
    expect(status).not.toBe('completed');
    expect(first).toMatchObject({ current: false, outcome: 'fail' });
    expect(JSON.stringify(second.findings)).toContain('test/check.sh (changed)');
  });

  test('a harmless change has the work judged again, and it passes', async () => {
    const { status, requests } = await outcomeOf(
      PROJECT,
      ({ write }) => ({ agent: [commit(), fix, done], verifier: meddling(() => write('x', '1')) }),
      GUARDED,
    );
    expect(status).toBe('completed');
    expect(requests.verifier).toHaveLength(2);
  });

  test.each([
    ['answer', 'escalated'],
    ['unrelated', 'completed'],
  ])('with no check at all, changes to %s leave the work %s', async (name, expected) => {
    let changes = 0;
    const { status } = await outcomeOf(PROJECT, ({ write }) => ({
      agent: [commit(), fix, done],
      verifier: meddling(() => write(name, `${changes++}`)),
    }));
    expect(status).toBe(expected);
  });

  test.each([
    [[], 'escalated', /changed while it was being judged: tmp\/beat/],
    [['tmp'], 'completed', /No protected file/],
  ])(
    'a file that never rests is named, unless volatile is %j',
    async (volatile, expected, said) => {
      let beats = 0;
      const { status, verdicts } = await outcomeOf(
        PROJECT,
        ({ write }) => ({
          agent: [commit(), fix, done],
          verifier: meddling(() => {
            for (const name of ['tmp/beat', 'dev.log', '.git/index']) write(name, `${beats++}`);
          }),
        }),
        { ...GUARDED, workspace: { volatile } },
      );
      expect(status).toBe(expected);
      expect(verdicts.at(-1).current).toBe(true);
      expect(JSON.stringify(verdicts.at(-1).findings)).toMatch(said);
    },
  );

  test.each([
    ['is protected', 'test/a.log', GUARDED, 'a'],
    [
      'a check reads',
      'a.log',
      {},
      {
        id: 'b',
        text: 'Logged',
        check: { tool: 'read_file', args: { path: 'a.log' }, op: 'contains', value: 'kept' },
      },
    ],
  ])('a volatile file that %s is still watched', async (_, name, setting, criterion) => {
    const { status } = await outcomeOf(
      { ...PROJECT, [name]: 'kept' },
      ({ write }) => ({
        agent: [commit(), fix, done],
        writer: card('c', criterion),
        verifier: meddling(() => write(name, 'lost')),
      }),
      setting,
    );
    expect(status).toBe('escalated');
  });

  describe('when a person attests last', () => {
    const signing = (attest, setting) =>
      outcomeOf(
        PROJECT,
        { agent: [commit(), fix, done], writer: card('a', { id: 's', text: 'Signed', attest }) },
        setting,
      );
    const sign = {
      operator: (host) => host.operate('attestCommitment', { by: 'olu' }),
      requester: (host) => host.say('/confirm'),
    };

    test.each([
      ['operator', GUARDED],
      ['requester', {}],
    ])("the %s's word completes unchanged work, with no model call", async (attest, setting) => {
      const { host, rest } = await signing(attest, setting);
      await sign[attest](host);
      const { status, verdicts } = await rest();

      expect(status).toBe('completed');
      expect(verdicts.at(-1).findings[1]).toMatchObject({ status: 'pass', by: 'person' });
      expect(host.model.counts()).toEqual({ agent: 3, writer: 1, verifier: 1 });
    });

    test.each(['operator', 'requester'])(
      "the %s's word does not complete work that was broken since",
      async (attest) => {
        const { host, rest, write } = await signing(attest, GUARDED);
        write('answer', 'wrong');
        await sign[attest](host);
        expect((await rest()).status).toBe('escalated');
      },
    );

    test('a harmless change has it judged again, and the person is asked again', async () => {
      const { host, rest, write } = await signing('operator', GUARDED);
      write('x', '1');
      await sign.operator(host);
      expect((await rest()).status).toBe('waiting');
      expect((await host.notices()).filter((text) => text.includes('awaits'))).toHaveLength(2);

      await sign.operator(host);
      expect((await rest()).status).toBe('completed');
      expect(host.model.counts()).toEqual({ agent: 3, writer: 1, verifier: 2 });
    });
  });

  test('a source that changes after its check has read it is checked again', async () => {
    const late = 'grep -q right answer || exit 1; echo wrong > answer';
    const { status } = await outcomeOf(
      { answer: 'wrong', 'test/check.sh': late },
      { agent: [commit(), fix, done] },
      GUARDED,
    );
    expect(status).toBe('escalated');
  });
});

describe('a flaky check', () => {
  /** Passes on the runs that `pattern` matches. It counts them in the workspace. */
  const passingOn = (pattern) => ({
    'test/check.sh': `echo >> runs; case $(($(wc -l < runs))) in ${pattern}) ;; *) exit 1;; esac`,
  });
  const wait = call('wait_on', { key: 'job', reason: 'human_input', question: 'Is it up?' });

  test.each([
    ['does nothing', '3', [done]],
    ['runs it until its turn has come', '3', [call('run_check'), call('run_check'), done]],
    [
      'writes a file as it already is',
      '2',
      [done, write('test/check.sh', passingOn('2')['test/check.sh']), done],
    ],
  ])('proves nothing for an agent that %s', async (_, pattern, steps) => {
    const { status, evidence } = await outcomeOf(
      passingOn(pattern),
      { agent: [commit(), ...steps] },
      { checks: GUARDED.checks },
    );
    expect(status).toBe('escalated');
    expect(evidence).toContain('It is flaky');
  });

  test('a command that changes nothing does not make one lucky run count', async () => {
    const { status, evidence } = await outcomeOf(
      passingOn('2'),
      { agent: [commit(), done, call('idle'), done] },
      { ...GUARDED, workspace: { commands: { idle: { run: 'true' } } } },
    );
    expect(status).toBe('escalated');
    expect(evidence).toContain('It is flaky');
  });

  test.each([
    ['4', 'escalated'],
    ['[4-9]', 'completed'],
  ])('under a new key, passing on runs %s leaves the work %s', async (pattern, expected) => {
    const agent = [commit(), done, done, done, commit('again'), done];
    const { ask } = await hosting(passingOn(pattern), { agent }, GUARDED);
    expect((await ask()).status).toBe('escalated');
    expect((await ask('try again')).status).toBe(expected);
  });

  test.each([
    ['once', '2', 'escalated'],
    ['from then on', '[2-9]', 'completed'],
  ])('a tool check that fails after a write and then passes %s', async (_, pattern, expected) => {
    const check = { tool: 'probe', path: '/exitCode', op: 'equals', value: 0 };
    const { status } = await outcomeOf(
      passingOn(pattern),
      { agent: [commit(), fix, done], writer: card({ id: 'a', text: 'It is up', check }) },
      { workspace: { commands: { probe: { run: 'sh test/check.sh', effect: 'read' } } } },
    );
    expect(status).toBe(expected);
  });

  test('a fix in a volatile file is not taken for luck', async () => {
    const { status } = await outcomeOf(
      { 'test/check.sh': 'test -s a.log' },
      { agent: [commit(), done, write('a.log', 'x'), done] },
      GUARDED,
    );
    expect(status).toBe('completed');
  });

  test('one that passes steadily after a wait is not flaky', async () => {
    const agent = [commit(), done, wait, done];
    const { ask, host, rest } = await hosting(passingOn('[2-9]'), { agent }, GUARDED);
    await ask();
    await host.operate('resumeCommitment');
    expect((await rest()).status).toBe('completed');
  });

  test.each([
    ['2|3', 'escalated'],
    ['[2-7]', 'completed'],
  ])(
    'once flaky, passing on runs %s leaves the work %s after a wait',
    async (pattern, expected) => {
      const agent = [commit(), done, done, wait, done];
      const { ask, host, rest } = await hosting(passingOn(pattern), { agent }, GUARDED);
      await ask();
      await host.operate('resumeCommitment');
      expect((await rest()).status).toBe(expected);
    },
  );
});
