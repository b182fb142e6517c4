/** Cycles finished by one host of a cluster and by three, when the model is what takes the time. */

import { answerParent } from '../support/processes.ts';
import { agentOfEachShard, openClusterStage, type RemoteHost } from './cluster-stage.ts';
import type { Figure, PartOptions } from './index.ts';

const agents = agentOfEachShard();
const HOST = { agents, modelCalls: 8, modelMs: 250 };
const SECONDS = 40;

await answerParent(async ({ folder, scale }: PartOptions): Promise<Figure[]> => {
  const stage = await openClusterStage(folder);
  const [first] = (await stage.addHosts(1, HOST)) as [RemoteHost];

  const paceOf = (hosts: number): Promise<number> =>
    first.pace({ agents, lanes: 3 * hosts * HOST.modelCalls, seconds: SECONDS * scale });
  const one = await paceOf(1);
  await stage.addHosts(2, HOST);
  const three = await paceOf(3);
  await stage.close();

  return [
    {
      what: `cycles of three hosts over one's, ${HOST.modelCalls} calls of ${HOST.modelMs} ms each`,
      value: three / one,
      unit: '×',
      aim: { atLeast: 2.5 },
      from: `${three.toFixed(1)} and ${one.toFixed(1)} cycles/s`,
    },
  ];
});
