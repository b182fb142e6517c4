/** Bugs in what keeps a cluster's hosts from each other's work. `npm run plants -- fence` tries these. */

import type { Guarantee } from '../../src/sim/index.ts';

const RECORD = 'host/record/cluster/memory.ts';
const COPY = 'host/record/cluster/working-copy.ts';
const SHARD = 'host/control/cluster/shard.ts';

const plant = (
  name: string,
  guarantee: Guarantee,
  faults: string[],
  file: string,
  good: string,
  bad: string,
) => ({
  ...{ name: `fence: ${name}`, caughtBy: [guarantee], hosts: 2 },
  ...{ faults, file, good, bad },
});

export const FENCE_PLANTS = [
  plant(
    'the record takes a write from an epoch that has passed',
    'durability',
    ['commit_overtaken', 'cut_from_record'],
    RECORD,
    'const lease = at(shard, epoch);\n      if (!lease || (lease.seq',
    'const lease = shards[shard];\n      if (!lease || (lease.seq',
  ),
  plant(
    'the record takes a write out of its turn',
    'durability',
    ['commit_delayed'],
    RECORD,
    ' || (lease.seq !== seq - 1 && lease.seq !== seq)',
    '',
  ),
  plant(
    'a step is acknowledged before the record has answered',
    'durability',
    ['commit_lost'],
    COPY,
    'pending = replicate(changes).then(',
    'replicate(changes).catch(onFailure);\n    pending = Promise.resolve().then(',
  ),
  plant(
    'reads see the open transaction',
    'durability',
    ['commit_lost'],
    COPY,
    '(pending ? reader : writer)',
    'writer',
  ),
  plant(
    'a caller is told that nothing was stored of a write that is in doubt',
    'durability',
    ['commit_lost', 'commit_unanswered'],
    SHARD,
    'abort(mayBeStored(trouble))',
    'abort(notStored(trouble))',
  ),
  plant(
    'deleted rows stay in the record',
    'durability',
    [],
    COPY,
    'replicate(changes).then(',
    'replicate(changes.filter(({ body }) => body !== null)).then(',
  ),
  plant(
    'an effect begins after the lease',
    'no-blind-repeats',
    ['freeze_after_commit'],
    'host/engine/loop/outbox.ts',
    'this.#fence = fence;',
    '',
  ),
  plant(
    'a scan goes on after the lease',
    'no-blind-repeats',
    ['freeze_in_read'],
    'host/engine/features/sources.ts',
    'whenHeld: () => untilHeld(core.share?.fence, signal),',
    '',
  ),
  plant(
    'a host reckons its lease by the time that it was awake',
    'no-blind-repeats',
    ['freeze_after_commit'],
    'host/control/cluster/lease.ts',
    'return () => leaseMs * TRUSTED_SHARE - Math.max(clock.now() - wallAt, steady() - steadyAt);',
    'const at = clock.awakeMs(); return () => leaseMs * TRUSTED_SHARE - (clock.awakeMs() - at);',
  ),
  plant(
    'a new owner trusts `recover` when it says that a write has not happened',
    'no-blind-repeats',
    ['freeze_in_write'],
    'host/engine/effects/tools.ts',
    ' && !core.share',
    '',
  ),
  plant(
    'a new owner trusts a look-up that finds no message',
    'no-blind-repeats',
    ['freeze_in_send'],
    'host/engine/effects/send.ts',
    ' && !(recovering && share)',
    '',
  ),
  plant(
    'a lease that is live is taken',
    'no-blind-repeats',
    ['cut_from_record'],
    RECORD,
    'for (const shard of own) shard.expiresAt = now + leaseMs;',
    'for (const shard of own) shard.expiresAt = now + leaseMs / 2;',
  ),
  plant(
    "a dead host's shard is never taken",
    'liveness',
    ['crash'],
    'host/control/cluster/member.ts',
    ' || (!lease.isLive && mayTakeOver)',
    '',
  ),
];
