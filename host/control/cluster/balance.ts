/** Who should own which shard. Every host works this out for itself, and gets the same answer. */

import { createHash } from 'node:crypto';
import type { Roster } from '../../record/cluster/port.ts';

export function shardOf(agent: string, shards: number): number {
  return createHash('sha256').update(agent).digest().readUInt32BE() % shards;
}

/** A host that has a problem gets shards only if all the others have one too. */
function candidatesIn({ hosts }: Pick<Roster, 'hosts'>): string[] {
  const staying = hosts.filter(({ isLive, profile }) => isLive && !profile.isLeaving);
  const sound = staying.filter(({ profile }) => profile.problem === null);
  return (sound.length > 0 ? sound : staying).map(({ id }) => id);
}

/** By shard. The shares differ by one at most, and as few shards move as that allows. */
export function plannedOwners(roster: Pick<Roster, 'hosts' | 'leases'>): (string | undefined)[] {
  const owners = roster.leases.map(({ owner, isLive }) => (isLive && owner) || undefined);
  const held = (host: string): number => owners.filter((owner) => owner === host).length;
  const candidates = candidatesIn(roster);
  const share = Math.floor(owners.length / candidates.length);
  const overShare = (host: string): number => Number(held(host) > share);

  const room = new Map(
    candidates
      .toSorted((a, b) => overShare(b) - overShare(a))
      .map((host, place) => [host, share + Number(place < owners.length % candidates.length)]),
  );
  function claim(host: string | undefined): string | undefined {
    const left = host === undefined ? 0 : (room.get(host) ?? 0);
    if (host === undefined || left === 0) return undefined;
    room.set(host, left - 1);
    return host;
  }

  const roomiest = (): string | undefined => [...room].sort((a, b) => b[1] - a[1])[0]?.[0];
  return owners.map(claim).map((kept) => kept ?? claim(roomiest()));
}
