/** A host that holds a great deal of waiting work, beside an empty one. */

import { join } from 'node:path';
import { MB, median } from '../support/measure.ts';
import { answerParent, inNewProcess } from '../support/processes.ts';
import { copyWaiting } from './copies.ts';
import { type Figure, many, type PartOptions, scaled } from './index.ts';
import { addAgents, addWaiting, openHost } from './stock.ts';

const EACH = 100;
const RESTARTS = 5;
/** Longer than the timers' heartbeat. */
const IDLE_SECONDS = 40;

interface Restart {
  firstReplyMs: number;
  agents: number;
  idleCpuPercent: number;
  peakResidentBytes: number;
}

function restart(data: string, idleSeconds = 0): Promise<Restart> {
  return inNewProcess(join(import.meta.dirname, 'restart.js'), { data, idleSeconds }, [
    process.execPath,
  ]);
}

/** A copy must be real work: it waits, and goes on once it has its answer. */
async function checkCopies(data: string): Promise<void> {
  const host = await openHost(data);
  const { items } = await host.listCommitments({ agent: 'default', status: 'waiting', limit: 500 });
  const copy = items.find(({ id }) => id.split('_').length > 2);
  if (!copy || items.length !== EACH) throw new Error(`${items.length} of ${EACH} are waiting.`);

  const { status } = await host.answerCommitment({
    id: copy.id,
    version: copy.version,
    answer: 'The first',
  });
  await host.close();
  if (status === 'waiting') throw new Error('A copied commitment did not take its answer.');
}

await answerParent(async ({ folder, scale }: PartOptions): Promise<Figure[]> => {
  const agents = scaled(10_000, scale);
  const commitments = agents * EACH;
  const [full, empty] = [join(folder, 'full'), join(folder, 'empty')];
  const host = await openHost(full);
  await addAgents(host, agents);
  await addWaiting(host, agents);
  await host.close();
  copyWaiting(full, EACH - 1);

  const times = { full: [] as number[], empty: [] as number[] };
  for (let round = 0; round < RESTARTS; round++) {
    times.empty.push((await restart(empty)).firstReplyMs);
    times.full.push((await restart(full)).firstReplyMs);
  }
  const [fullMs, emptyMs] = [median(times.full), median(times.empty)];
  const idle = await restart(full, IDLE_SECONDS);
  if (idle.agents !== agents) throw new Error(`${idle.agents} of ${agents} agents came back.`);
  await checkCopies(full);

  return [
    {
      what: `${many(commitments)} waiting over ${many(agents)} agents: resident`,
      value: idle.peakResidentBytes / MB,
      unit: ' MB',
      aim: { atMost: 300 },
      from: 'the peak after a restart',
    },
    { what: 'the same: CPU when idle', value: idle.idleCpuPercent, unit: '%', aim: { atMost: 1 } },
    {
      what: "the same: first reply, over an empty host's",
      value: fullMs / emptyMs,
      unit: '×',
      aim: { atMost: 2 },
      from: `${fullMs.toFixed(0)} and ${emptyMs.toFixed(0)} ms`,
    },
  ];
});
