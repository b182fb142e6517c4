/** What three of the guarantees also mean in a cluster. These go by what the record took and when. */

import assert from 'node:assert';
import { SHAPES, type TableName } from '../../../host/record/tables.ts';
import type { Life } from '../world/clock.ts';
import { LEASE_MS } from '../world/lease-time.ts';
import { type Act, Groups } from '../world/record.ts';
import type { Hooks } from '../world/watcher.ts';
import type { World } from '../world/world.ts';

/** A record whose clock is set forward ends leases early, and no host can know. */
const CUTS_LEASES_SHORT = 'record_clock_forward';

const rowsIn = (rows: object[]): string =>
  rows
    .map((row) => JSON.stringify(row))
    .sort()
    .join('\n');

/** The record takes each write in its turn, and callers are told the truth about it. */
export function clusterDurability(world: World): Partial<Hooks> {
  const { tables } = world;
  /** Both by shard. */
  const [epochs, seqs] = [new Map<number, number>(), new Map<number, number>()];
  /** By what they would store. */
  const tries = new Groups<Act>();
  const denied = new Set<Act>();
  /** People's messages in the record's order, and the last of them that each subscriber heard of. */
  const taken: { id: string; origin: string }[] = [];
  const heard = new Map<Life, number>();
  let mayBeStale = false;

  /** For the acts whose work can be told from any other's. */
  function traceOf({ operation, input }: Act): { name: string; isStored: boolean } | undefined {
    const { id = '', reason } = input as Record<string, string | undefined>;
    if (operation === 'sendMessage')
      return { name: `Message ${id}`, isStored: !!tables.get('messages', { id, role: 'user' }) };
    if (!operation.endsWith('Commitment') || !reason) return undefined;
    const isStored = !!tables.get('history', { commitment: id, reason });
    return { name: `${operation} ${id} (${reason})`, isStored };
  }

  function checkNotStored(act: Act): void {
    const { name = '', isStored } = traceOf(act) ?? {};
    assert(
      !isStored || !tries.of(name).every((one) => denied.has(one)),
      `${name} is in the record, though its sender was told that nothing was stored.`,
    );
  }

  return {
    onFault(fault) {
      mayBeStale ||= fault === CUTS_LEASES_SHORT;
    },

    onLease(change, { shard, epoch }) {
      if (change === 'taken') epochs.set(shard, epoch);
    },

    onStored({ shard, epoch }, seq) {
      const [owners, last = 0] = [epochs.get(shard), seqs.get(shard)];
      const write = `The record took write ${seq} of shard ${shard}`;
      assert(epoch === owners, `${write} from epoch ${epoch}, after epoch ${owners} had begun.`);
      assert(seq === last || seq === last + 1, `${write} after write ${last}.`);
      if (seq === last) world.saw('write_repeated');
      seqs.set(shard, seq);
    },

    onStep({ announcements }) {
      for (const [origin, told] of announcements)
        if (told.type === 'message' && told.role === 'user') taken.push({ id: told.id, origin });
    },

    onEvent(event, host) {
      if (event.type !== 'message' || event.role !== 'user') return;
      const place = taken.findLastIndex(({ id }) => id === event.id);
      const last = heard.get(host) ?? place - 1;
      assert(place >= 0, `A subscriber heard of message ${event.id} before the record had it.`);
      assert(place > last, `A subscriber heard of message ${event.id} again, or out of its turn.`);
      const missed = taken.slice(last + 1, place).find(({ origin }) => !world.mayBeErased(origin));
      assert(!missed, `A subscriber never heard of message ${missed?.id}.`);
      heard.set(host, place);
    },

    onAct: (act) => tries.add(traceOf(act)?.name ?? '', act),

    onRefused(act, { code }) {
      if (code === 'outcome_unknown') world.saw(code);
      if (code !== 'store_unavailable' && code !== 'host_closed') return;
      world.saw(code);
      denied.add(act);
      checkNotStored(act);
    },

    onShown({ conversation: name, items, earlier }) {
      const conversation = tables.get('conversations', { name })?.id;
      const ordinals = items.map(({ id, role }) => {
        const row = tables.get('messages', { conversation, id, role });
        assert(row, `Message ${id} was shown before the record had it.`);
        return row.ordinal;
      });
      const id = String(earlier?.input.id);
      const owed = tables.get('messages', { conversation, id, role: 'user' });
      assert(
        !owed || mayBeStale || owed.ordinal <= Math.max(...ordinals),
        `Message ${id} was acknowledged, and a later read did not show it.`,
      );
      if (items.length > 0) world.saw('read');
    },

    onCopy(copy, kept) {
      for (const table of Object.keys(SHAPES) as TableName[]) {
        const isSame = rowsIn(copy.find(table, {})) === rowsIn(kept.find(table, {}));
        assert(isSame, `The owner's copy of "${table}" is not what the record has.`);
      }
    },

    atRest() {
      for (const act of denied) checkNotStored(act);
    },
  };
}

/** One host at a time may act for a shard. */
export function oneOwner(world: World): Partial<Hooks> {
  /** By shard, the leases that have not been given up. */
  const leases = new Map<number, Map<Life, { epoch: number; until: number }>>();
  let excusedUntil = 0;

  const now = (): number => world.leaseTime.elapsedMs;

  return {
    onFault(fault) {
      if (fault === CUTS_LEASES_SHORT) excusedUntil = now() + LEASE_MS;
    },

    onLease(change, { shard, epoch }, host) {
      const holders = leases.get(shard) ?? new Map<Life, { epoch: number; until: number }>();
      leases.set(shard, holders);
      if (change === 'released') {
        if (holders.get(host)?.epoch === epoch) holders.delete(host);
        return;
      }

      for (const [other, { until }] of change === 'taken' ? holders : []) {
        if (other === host) continue;
        assert(
          until <= Math.max(now(), excusedUntil),
          `Shard ${shard} was taken from a host whose lease had ${until - now()} ms to run.`,
        );
        if (until > now()) continue;
        holders.delete(other);
        world.saw('takeover');
      }
      holders.set(host, { epoch, until: now() + LEASE_MS });
    },

    onEffect(what, host) {
      const { until = 0 } = leases.get(world.shard)?.get(host) ?? {};
      assert(now() < until, `${what} was begun by a host whose lease was over.`);
    },
  };
}

/** Hosts come and go without a request failing, and the cluster gets over any fault by itself. */
export function clusterLiveness(): Partial<Hooks> {
  let isOrderly = true;
  return {
    onFault(fault) {
      isOrderly &&= fault === 'restart' || fault === 'join';
    },

    onRefused({ operation }, { code, message }) {
      const hasFailed = ['store_unavailable', 'outcome_unknown', 'host_closed'].includes(code);
      assert(!hasFailed || !isOrderly, `${operation} failed, though no host had: ${message}`);
    },

    whenMended(problems) {
      assert(problems.length === 0, `The faults have stopped, but ${problems.join(', and ')}.`);
    },
  };
}
