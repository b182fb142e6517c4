/** Three hosts on PostgreSQL, and `size` faults under load. The smallest run has each kind once. */

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../../processes/site.ts';
import { accountOf, all, breaches, isVerified, streamBreaches } from '../audit.ts';
import { agentOf, startClients } from '../hosts/clients.ts';
import { AGENTS, LEASE_MS, LOOK_MS, openFleet } from '../hosts/fleet.ts';
import { CUTS } from '../hosts/proxy.ts';

/** After so many faults the cluster is left to settle, and its hosts are restarted in turn. */
const ROUND = 125;
/** A fault is ended after this long, even if the host has kept its shards. */
const LONGEST_FAULT_MS = 3 * LEASE_MS;
/** Long enough that a machine which is merely overloaded does not fail the trial. */
const STALL_MS = 120_000;
/** How long a load balancer takes to notice that a host is leaving. */
const BALANCER_MS = 500;
/** What a host says when the machine is so busy that a heartbeat or a write is late. */
const STALLED = /could not renew its lease|cannot reach PostgreSQL|does not take writes/;

/** Each lasts until `taken()` resolves, which is when another host has one of the victim's shards. */
function hostFaults(dice) {
  const cutFrom =
    (...servers) =>
    async ({ lines }, taken) => {
      for (const server of servers) lines[server].cut(dice.pick(CUTS));
      await taken();
      for (const server of servers) lines[server].mend({ losesConnections: dice.chance(0.5) });
    };

  return {
    async killed(host, taken) {
      await host.kill();
      host.removeDisk();
      await taken();
    },
    async frozen({ up: { pid } }, taken) {
      process.kill(pid, 'SIGSTOP');
      await Promise.all([taken(), sleep(LEASE_MS)]);
      process.kill(pid, 'SIGCONT');
    },
    cutFromPostgres: cutFrom('postgres'),
    cutFromNats: cutFrom('nats'),
    cutFromBoth: cutFrom('postgres', 'nats'),
  };
}

function databaseFaults(dice, { restart, failOver }) {
  return {
    postgresRestarted: () => restart('SIGINT', dice.between(0, LEASE_MS)),
    postgresCrashed: () => restart('SIGQUIT', dice.between(0, LEASE_MS)),
    failedOver: () => failOver(dice.between(LEASE_MS / 4, LEASE_MS / 2)),
  };
}

/** Gives a function that causes so many faults: two at a time on hosts, and one on PostgreSQL. */
function faultsOn(stage, { hosts, database }, dice, count, enough) {
  const struck = new Set();
  const [onHost, onDatabase] = [hostFaults(dice), databaseFaults(dice, database)];
  const untried = new Set([...Object.keys(onHost), ...Object.keys(onDatabase)]);

  async function strikeHost(kind) {
    const { host, own } = await eventually(async () => {
      const leases = await database.leases();
      const heldBy = ({ name }) => leases.filter((lease) => lease.name === name);
      const host = dice.pick(hosts.filter((one) => one.up && !struck.has(one) && heldBy(one)[0]));
      struck.add(host ?? assert.fail('No host has a shard'));
      return { host, own: heldBy(host) };
    });
    const isTaken = (now) => own.some((was) => was.shard === now.shard && was.owner !== now.owner);

    await onHost[kind](host, async () => {
      for (const endAt = Date.now() + LONGEST_FAULT_MS; Date.now() < endAt; ) {
        await sleep(LOOK_MS);
        if (!(await database.leases()).some(isTaken)) continue;
        count('takeovers');
        // The victim may come back while its successor is reading the shard, or is at work on it.
        return sleep(dice.between(0, LEASE_MS / 4));
      }
    });
    struck.delete(host);
  }

  return async (wanted) => {
    let left = wanted;
    await stage.progress(1, STALL_MS);
    async function lane(kinds, strike, longestPauseMs) {
      for (;;) {
        const first = kinds.find((kind) => untried.delete(kind));
        if (!first && (left <= untried.size || enough.aborted)) return;
        left--;
        if (!first)
          await sleep(dice.between(0, longestPauseMs)).then(() => stage.progress(1, STALL_MS));
        const kind = first ?? dice.pick(kinds);
        await strike(kind);
        count(kind);
      }
    }
    const lanes = [
      lane(Object.keys(onHost), strikeHost, 0),
      lane(Object.keys(onHost), strikeHost, 0),
      // Without PostgreSQL nothing is taken over, so it is mostly left alone.
      lane(Object.keys(onDatabase), (kind) => onDatabase[kind](), 8 * LEASE_MS),
    ];
    // No fault may be under way when the stage is cleared.
    const ends = await Promise.allSettled(lanes.map((one) => one.finally(() => (left = 0))));
    for (const { status, reason } of ends) if (status === 'rejected') throw reason;
  };
}

/** Gives whether no request failed. The only excuse is a stall of the whole machine. */
async function restartsCleanly(host, fleet, clients) {
  await fleet.settled();
  await clients.answered();
  const before = clients.failures.length;

  const { prints } = host.up;
  const ending = host.end('SIGTERM');
  await prints(/Handing its agents over/);
  await sleep(BALANCER_MS);
  host.up = undefined;
  assert.equal((await ending).code, 0, 'A host did not stop cleanly');
  await fleet.settled();
  await clients.answered();

  const failures = clients.failures.slice(before);
  if (!failures.some((failure) => STALLED.test(failure)))
    clients.wrongs.push(...failures.map((failure) => `During a restart: ${failure}`));
  return failures.length === 0;
}

async function audit(stage, fleet, clients) {
  const { record } = stage;
  clients.stopOrdering();
  await fleet.settled();
  // If some never end, the breaches below say which.
  await eventually(() => assert.equal(clients.underWay(), 0), STALL_MS).catch(() => {});

  async function check() {
    const host = fleet.anyHost();
    const account = await accountOf(host, record, { agents: AGENTS, agentOf });
    const log = await all(host, '/events/log');
    return {
      ...account,
      found: [...breaches(record, account), ...streamBreaches(clients.events, log)],
    };
  }
  // The last steps of an order, and their events, come after its last word.
  const { needs, commitments, found } = await eventually(async () => {
    const checked = await check();
    assert.deepEqual(checked.found, []);
    return checked;
  }, 30_000).catch(() => eventually(check));
  if (clients.underWay() > 0) found.push(`${clients.underWay()} orders never ended`);

  const needing = (wanted) => needs.filter(({ kind }) => kind === wanted).length;
  return {
    found: [...found, ...clients.wrongs, ...stage.crashes],
    acknowledged: record.acknowledged.size,
    refused: record.refused.size,
    completed: commitments.filter(({ status }) => status === 'completed').length,
    announced: record.sent.filter(isVerified).length,
    uncertainWrites: needing('uncertain_write'),
    uncertainSends: needing('uncertain_send'),
    escalated: needing('escalation'),
    events: clients.events.length,
    ...clients.counts,
    failedRequests: clients.failures.length,
  };
}

export async function run(stage, dice, size) {
  const fleet = await openFleet(stage, dice);
  await Promise.all(fleet.hosts.map((host) => host.ready()));
  const clients = startClients(stage.record, fleet.anyHost, dice);
  stage.onClose(clients.stop);

  const counts = {};
  function count(name) {
    counts[name] = (counts[name] ?? 0) + 1;
    // The model keeps every request, which a long run has no room for.
    for (const list of [stage.model.log, ...Object.values(stage.model.requests)]) list.length = 0;
    stage.report({
      ...counts,
      acknowledged: stage.record.acknowledged.size,
      wrongs: [...clients.wrongs, ...stage.crashes],
    });
  }
  const enough = new AbortController();
  process.once('SIGUSR2', () => enough.abort());
  const cause = faultsOn(stage, fleet, dice, count, enough.signal);

  for (let left = size; left > 0 && !enough.signal.aborted; left -= ROUND) {
    const restarted = fleet.hosts.slice(0, left < ROUND ? 1 : undefined);
    await cause(Math.min(left, ROUND) - restarted.length);
    for (const host of restarted)
      count((await restartsCleanly(host, fleet, clients)) ? 'restarted' : 'restartedWithFailures');
  }
  const { found, ...figures } = { ...counts, ...(await audit(stage, fleet, clients)) };
  assert(found.length === 0, [JSON.stringify(figures), ...found].join('\n'));
  return figures;
}
