/** Every guarantee that a run is held to. To add one, write its watcher and list it here. */

import assert from 'node:assert';
import type { Invariant } from '../world/subject.ts';
import type { Hooks, Run, Watcher } from '../world/watcher.ts';
import type { World } from '../world/world.ts';
import { audience } from './audience.ts';
import { boundedSpend } from './bounded-spend.ts';
import { capture } from './capture.ts';
import { clusterDurability, clusterLiveness, oneOwner } from './cluster.ts';
import { durability } from './durability.ts';
import { ledger } from './ledger.ts';
import { liveness } from './liveness.ts';
import { noBlindRepeats } from './no-blind-repeats.ts';
import { provenance } from './provenance.ts';
import { soundEvidence } from './sound-evidence.ts';
import { sources } from './sources.ts';

const WATCHERS = {
  provenance,
  liveness,
  'bounded-spend': boundedSpend,
  durability,
  'no-blind-repeats': noBlindRepeats,
  audience,
  'sound-evidence': soundEvidence,
  capture,
  ledger,
  sources,
} satisfies Record<string, (world: World) => Partial<Hooks>>;

export type Guarantee = keyof typeof WATCHERS;

export const GUARANTEES = Object.keys(WATCHERS) as Guarantee[];

const IN_A_CLUSTER: Partial<Record<Guarantee, (world: World) => Partial<Hooks>>> = {
  liveness: clusterLiveness,
  durability: clusterDurability,
  'no-blind-repeats': oneOwner,
};

function ownWatcher(world: World, { name, always, atRest }: Invariant): Watcher {
  const hook = (rule?: (run: Run) => unknown) => (): void => {
    const result = rule?.(world);
    if (result instanceof Promise) result.catch(() => {});
    // Either would otherwise pass for a rule that holds.
    assert(!(result instanceof Promise), 'It gave a promise. Make it synchronous.');
    assert(result !== false, 'It returned false.');
  };
  return { name, onStep: hook(always), onWrite: hook(always), atRest: hook(atRest) };
}

export function watchersFor(
  world: World,
  guarantees: readonly Guarantee[] = GUARANTEES,
): Watcher[] {
  const more = world.plan.hosts ? guarantees.filter((name) => name in IN_A_CLUSTER) : [];
  return [
    ...guarantees.map((name) => ({ name, ...WATCHERS[name](world) })),
    ...more.map((name) => ({ name, ...IN_A_CLUSTER[name]?.(world) })),
    ...(world.subject.invariants ?? []).map((invariant) => ownWatcher(world, invariant)),
  ];
}
