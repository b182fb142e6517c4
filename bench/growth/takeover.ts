/** How long the work of a lost host stands still, and how much room a cluster takes. */

import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { MB } from '../support/measure.ts';
import { answerParent, bytesIn, CLI } from '../support/processes.ts';
import { agentOfEachShard, openClusterStage, type RemoteHost } from './cluster-stage.ts';
import { copyWaiting } from './copies.ts';
import { type Figure, many, type PartOptions, scaled } from './index.ts';
import { addAgents, addWaiting, openHost } from './stock.ts';

interface Load {
  what: string;
  agents: number;
  /** Waiting commitments of each agent. */
  each: number;
}

async function measure(folder: string, { what, agents, each }: Load): Promise<Figure[]> {
  const data = join(folder, 'source');
  const source = await openHost(data);
  await addAgents(source, agents);
  if (each > 0) await addWaiting(source, agents);
  await source.close();
  if (each > 1) copyWaiting(data, each - 1);

  const stage = await openClusterStage(folder);
  const flags = ['--data', data, '--cluster', stage.postgres.url];
  execFileSync(process.execPath, [CLI, 'cluster', 'import', ...flags], { stdio: [0, 2, 2] });
  await stage.postgres.query('VACUUM ANALYZE');
  const [{ bytes, rows } = {}] = await stage.postgres.query(
    `SELECT pg_total_relation_size('pinhold.rows') AS bytes, count(*) AS rows FROM pinhold.rows`,
  );

  const [lost, asked] = (await stage.addHosts(3)) as [RemoteHost, RemoteHost];
  const probes = agentOfEachShard();
  await asked.cycles(probes);
  const [resident, disk] = [await lost.residentBytes(), bytesIn(lost.data)];
  const healthSeconds = await asked.secondsToWholeHealth();

  const lostAt = Date.now();
  await lost.kill();
  const times = (await asked.cycles(probes))
    .map((at) => (at - lostAt) / 1_000)
    .sort((a, b) => a - b);
  await stage.close();

  const first = times[(probes.length * 2) / 3] ?? 0;
  return [
    {
      what: `${what}: from the loss of one host of three until every shard has verified new work`,
      value: times.at(-1) ?? 0,
      unit: ' s',
      aim: { atMost: 15 },
      from: `the first lost shard after ${first.toFixed(1)} s`,
    },
    { what: 'the same: until health covers every shard', value: healthSeconds, unit: ' s' },
    {
      what: 'the same: in PostgreSQL',
      value: Number(bytes) / MB,
      unit: ' MB',
      from: `${many(Number(rows))} rows`,
    },
    { what: "the same: on one host's disk", value: disk / MB, unit: ' MB' },
    { what: 'the same: resident on one host', value: resident / MB, unit: ' MB' },
  ];
}

await answerParent(async ({ folder, scale }: PartOptions): Promise<Figure[]> => {
  const [few, all] = [Math.max(200, scaled(1_000, scale)), Math.max(200, scaled(100_000, scale))];
  return [
    ...(await measure(join(folder, 'waiting'), {
      what: `${many(few * 100)} waiting commitments`,
      agents: few,
      each: 100,
    })),
    ...(await measure(join(folder, 'agents'), {
      what: `${many(all)} idle agents`,
      agents: all,
      each: 0,
    })),
  ];
});
