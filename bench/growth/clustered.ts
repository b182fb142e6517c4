/** What a cluster's record costs one host, with a model that answers at once. */

import { join } from 'node:path';
import { median } from '../support/measure.ts';
import { answerParent } from '../support/processes.ts';
import { agentOfEachShard, openClusterStage, startHost } from './cluster-stage.ts';
import type { Figure, PartOptions } from './index.ts';

const ROUNDS = 3;

await answerParent(async ({ folder, scale }: PartOptions): Promise<Figure[]> => {
  const stage = await openClusterStage(folder);
  const spread = agentOfEachShard();
  const hosts = [
    ...(await stage.addHosts(1, { agents: spread })),
    await startHost({ data: join(folder, 'single'), agents: spread }),
  ];

  const figures: Figure[] = [];
  for (const [agents, among] of [
    [['default'], 'one agent'],
    [spread, 'an agent in each shard'],
  ] as [string[], string][]) {
    const paces: number[][] = hosts.map(() => []);
    // The first round warms up.
    for (let round = 0; round <= ROUNDS; round++) {
      for (const [index, host] of hosts.entries())
        paces[index]?.push(await host.pace({ agents, lanes: 64, seconds: 5 * scale }));
    }
    const [clustered = 0, single = 0] = paces.map((all) => median(all.slice(1)));
    figures.push({
      what: `one clustered host over a single one, 64 in flight, ${among}`,
      value: clustered / single,
      unit: '×',
      aim: { atLeast: 0.5 },
      from: `${clustered.toFixed(0)} and ${single.toFixed(0)} cycles/s`,
    });
  }
  await hosts[1]?.close();
  await stage.close();
  return figures;
});
