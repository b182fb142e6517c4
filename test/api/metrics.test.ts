import { expect, test } from 'vitest';
import { call, calls, reporting, say, verdict } from '../support/script.ts';
import { once, served, until, WAIT } from './served.ts';

const linesOf = async (caller) => (await caller.get('/metrics')).body.split('\n');

test('metrics count the calls, spend, verdicts and status changes of real work', async () => {
  const usage = { inputTokens: 1_000, outputTokens: 500, cachedTokens: 0 };
  const api = await served({
    agents: [
      {
        id: 'default',
        prices: { agent: { input: 1_000, output: 2_000 } },
        nudge: { firstDelaySeconds: 0 },
      },
    ],
    script: {
      agent: [
        call('pin', { key: 'note', body: 'Keep' }),
        call('unpin', { key: 'note' }),
        say('Done.'),
      ].map(reporting(usage)),
      verifier: [verdict('fail'), verdict('pass')],
    },
  });
  await api.commitment('completed');

  expect((await api.get('/metrics')).headers['content-type']).toMatch(
    /^text\/plain; version=0.0.4/,
  );
  expect(await linesOf(api)).toEqual(
    expect.arrayContaining([
      'pinhold_model_calls_total{agent="default",role="agent"} 4',
      'pinhold_model_calls_total{agent="default",role="verifier"} 2',
      'pinhold_tokens_total{agent="default",role="agent",kind="input"} 4000',
      'pinhold_tokens_total{agent="default",role="agent",kind="output"} 2000',
      'pinhold_tokens_total{agent="default",role="agent",kind="estimated"} 0',
      expect.stringMatching(/role="verifier",kind="estimated"} [1-9]/),
      'pinhold_cost_total{agent="default",role="agent"} 8',
      'pinhold_verdicts_total{agent="default",outcome="fail"} 1',
      'pinhold_verdicts_total{agent="default",outcome="pass"} 1',
      'pinhold_commitment_status_changes_total{agent="default",status="completed"} 1',
      'pinhold_tool_calls_total{agent="default",tool="pin",result="ok"} 1',
      'pinhold_open_commitments{agent="default"} 0',
      'pinhold_commitment_capacity{agent="default"} 100',
      'pinhold_healthy 1',
      'pinhold_bus_connected 1',
    ]),
  );
});

test('a new version in the same status is not a change of status', async () => {
  const api = await served({ script: { agent: once(WAIT) } });
  const { id, version } = await api.commitment('waiting');
  const raised = await api.host.raiseCommitment({
    id,
    version,
    reason: 'More',
    allowance: { attempts: 20 },
  });
  expect(raised).toMatchObject({ status: 'waiting', version: version + 1 });

  expect(await linesOf(api)).toContain(
    'pinhold_commitment_status_changes_total{agent="default",status="waiting"} 1',
  );
});

test('tool names that a model makes up are escaped, and bounded in number', async () => {
  const names = ['a"b\nc', ...Array.from({ length: 209 }, (_, n) => `made_up_${n}`)];
  const batches = Array.from({ length: 21 }, (_, n) =>
    calls(...names.slice(n * 10, n * 10 + 10).map((name) => call(name))),
  );
  const api = await served({ script: { agent: [...batches, say('Done.')] } });
  await api.commitment('completed');

  await until(async () => {
    const lines = (await linesOf(api)).filter((line) =>
      line.startsWith('pinhold_tool_calls_total'),
    );
    expect(lines).toHaveLength(201);
    expect(lines[0]).toContain('tool="a\\"b\\nc"');
    expect(lines[200]).toContain('tool="(other)"');
  });
});
