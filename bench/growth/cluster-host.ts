/** One host of a cluster, in a process of its own, that does what its parent asks. */

import { setTimeout as sleep } from 'node:timers/promises';
import { createHost } from '../../dist/src/index.js';
import { cycleOn } from '../support/job.ts';
import { drive, forSeconds } from '../support/measure.ts';
import { STOCK_AGENT, waitingModel } from './stock.ts';

export interface HostSettings {
  data: string;
  /** Without them it is a single host. */
  servers?: { cluster: string; nats: string };
  /** Besides `default`. */
  agents?: string[];
  modelMs?: number;
  modelCalls?: number;
}

const {
  data,
  servers,
  agents = [],
  modelMs = 0,
  modelCalls,
}: HostSettings = JSON.parse(process.argv[2] ?? '');
const host = await createHost({
  ...servers,
  data,
  modelCalls,
  workers: modelCalls,
  agents: ['default', ...agents].map((id) => ({ ...STOCK_AGENT, id })),
  model: modelMs === 0 ? waitingModel : (prompt) => sleep(modelMs, waitingModel(prompt)),
});

const commands = {
  /** Cycles per second, dealt out among the agents. Those that end after the time is up do not count. */
  async pace({
    agents,
    lanes,
    seconds,
  }: {
    agents: string[];
    lanes: number;
    seconds: number;
  }): Promise<number> {
    const goOn = forSeconds(seconds);
    let ended = 0;
    await drive(lanes, goOn, async (index) => {
      await cycleOn(host, agents[index % agents.length]);
      if (goOn()) ended++;
    });
    return ended / seconds;
  },

  /** Has each agent do one cycle, and gives the times at which they ended. */
  cycles: (agents: string[]): Promise<number[]> =>
    Promise.all(agents.map((agent) => cycleOn(host, agent).then(Date.now))),

  /** How long it takes, asking again and again, to get a health report that leaves out no shard. */
  async secondsToWholeHealth(): Promise<number> {
    const [began, goOn] = [performance.now(), forSeconds(60)];
    while ((await host.health()).warnings.some(({ code }) => code === 'shards_silent'))
      if (!goOn()) throw new Error('Health still leaves out shards after a minute.');
    return (performance.now() - began) / 1_000;
  },

  async residentBytes(): Promise<number> {
    globalThis.gc?.();
    return process.memoryUsage.rss();
  },

  close: (): Promise<void> => host.close(),
};

export type HostCommands = typeof commands;

process.on('message', async ([name, input]: [keyof HostCommands, never]) => {
  process.send?.([await commands[name](input)]);
});
process.on('disconnect', () => process.exit(1));
process.send?.([]);
