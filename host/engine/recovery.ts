/** What a host does on opening a data folder, before it runs any timer. */

import { HOST } from '../../actors/core/agent/block.ts';
import type { OutboxRow } from '../record/tables.ts';
import type { Core } from './core.ts';
import type { Loop } from './loop/loop.ts';
import type { Outbox } from './loop/outbox.ts';
import type { Step } from './loop/step.ts';

/** Few enough that a message is not kept waiting behind them. */
const AGENTS_PER_COMMIT = 32;

/** `suspects` are actors that could not be read before, or that are of another version. */
function restart(step: Step, suspects: readonly string[], parked: readonly OutboxRow[]): void {
  const { agent } = step;
  for (const actor of suspects) step.reconsider(actor);
  for (const { actor, effect } of parked) step.request(actor, effect);

  // Turns first: one that the agent then wakes must not take its new call for a lost one.
  for (const turn of step.live('turn')) {
    step.send('turn', turn, {
      type: 'host.started',
      // Whoever stored a model call may not have known that the agent's turns are now handed off.
      parked: !step.handoff && parked.some(({ actor }) => actor === turn),
    });
  }
  step.send('agent', agent, { type: 'host.started' });
  step.send('agent', agent, {
    type: step.settings.commitments ? 'commitments.on' : 'commitments.off',
  });
}

function byAgent<T extends { agent: string }>(rows: readonly T[]): (agent: string) => T[] {
  const groups = new Map<string, T[]>();
  for (const row of rows) {
    const group = groups.get(row.agent);
    if (group) group.push(row);
    else groups.set(row.agent, [row]);
  }
  return (agent) => groups.get(agent) ?? [];
}

async function catchUp(loop: Loop, agents: readonly string[]): Promise<void> {
  for (let from = 0; from < agents.length; from += AGENTS_PER_COMMIT) {
    const page = agents.slice(from, from + AGENTS_PER_COMMIT);
    await Promise.all(page.map((agent) => loop.catchUp(agent)));
  }
}

export async function recover({ store, loop, agents }: Core, outbox: Outbox): Promise<void> {
  const stored = store.find('agents', {}).filter(({ id }) => id !== HOST);
  await loop.tidy(
    stored
      .filter(({ id, hosted }) => hosted !== agents.has(id))
      .map(({ id, hosted }) => ({
        op: 'patch',
        table: 'agents',
        where: { id },
        fields: { hosted: !hosted },
      })),
  );

  const left = store.find('outbox', {});
  const parkedOf = byAgent(left.filter(({ parked }) => parked));
  const suspects = [
    ...store.foreignActors().map(({ id: actor, agent }) => ({ actor, agent })),
    ...store.find('set_aside', { cause: 'snapshot' }),
  ];
  const suspectsOf = byAgent(suspects);

  const start = (agent: string): Promise<void> =>
    loop.submit({
      agent,
      cause: 'host.started',
      own: { actor: agent, consume() {} },
      run: (step) =>
        restart(
          step,
          suspectsOf(agent).map(({ actor }) => actor),
          parkedOf(agent),
        ),
    });

  // Among many agents, the host does not wait for those that had nothing under way. Each of them is
  // restarted ahead of its first input, or else as its turn comes.
  const resting = new Set(stored.slice(AGENTS_PER_COMMIT).map(({ id }) => id));
  for (const { agent } of [...left, ...suspects]) resting.delete(agent);
  const ids = [...agents.keys()];
  const later = ids.filter((agent) => resting.has(agent));

  for (const agent of later) loop.defer(agent, () => start(agent));
  await Promise.all(ids.filter((agent) => !resting.has(agent)).map(start));
  catchUp(loop, later);

  const isUnfinished = ({ agent, actor, token }: OutboxRow): boolean =>
    agents.has(agent) &&
    store.count('outbox', { actor, token }) > 0 &&
    loop.actor(actor) !== undefined;
  outbox.recover(left.filter(isUnfinished));
}
