/**
 * A cluster's workspaces are on storage that all its hosts share, and each host proves that it has it.
 *
 * The first host leaves a file in the workspace, and the record keeps that file's name and inode. A clone
 * lacks the file, and a copy has another inode. That is checked at each use. A disk image has both, so a
 * host that joins also writes a new file, which the running hosts must see just as it does.
 */

import { randomUUID } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { must } from '../../../actors/kernel/tables.ts';
import type { SharedStorage } from '../../adapters/workspace/port.ts';
import { stampOf } from '../../adapters/workspace/state.ts';
import { attempt } from '../../adapters/workspace/tree.ts';
import { messageOf, PinholdError } from '../../kernel/errors.ts';
import type { AnyCluster } from './cluster.ts';
import { notStored } from './shard.ts';

const MARKS = '.pinhold-cluster';
/** An operator makes it, to say that this folder is the workspace from now on. */
const ADOPT = 'adopt';
const LOOK = 'workspaces.look';

const lookSchema = z.object({ agent: z.string(), file: z.uuid() });

interface Watched {
  agent: string;
  folder: string;
}

const valueName = ({ agent }: Watched): string => `workspaces/${agent}`;
const pathOf = ({ folder }: Watched, file: string): string => join(folder, MARKS, file);
const isToBeAdopted = (watched: Watched): boolean => existsSync(pathOf(watched, ADOPT));

/** Not the device, which each machine numbers in its own way. */
function markOf(watched: Watched, file: string): string | undefined {
  return attempt(() => `${file} ${lstatSync(pathOf(watched, file), { bigint: true }).ino}`);
}

function stampAt(watched: Watched, file: string): string {
  return attempt(() => stampOf(lstatSync(pathOf(watched, file)))) ?? 'missing';
}

function leaveFile(watched: Watched): string {
  const file = randomUUID();
  try {
    mkdirSync(pathOf(watched, '.'), { recursive: true });
    writeFileSync(pathOf(watched, '.gitignore'), '*\n');
    writeFileSync(pathOf(watched, file), '', { flush: true });
  } catch (error) {
    throw new PinholdError(
      'bad_config',
      `Agent "${watched.agent}": workspace: each host of a cluster must be able to write in ${pathOf(watched, '.')} (${messageOf(error)}).`,
    );
  }
  return file;
}

function notShared(watched: Watched, because: string): PinholdError {
  return new PinholdError(
    'bad_config',
    `Agent "${watched.agent}": workspace: ${watched.folder} is not the folder that the cluster works in: ${because}. Mount the same shared storage on every host; a copy will not do. If the workspace has moved here for good, stop the hosts, make the file ${pathOf(watched, ADOPT)}, and start them again.`,
  );
}

export class SharedWorkspaces {
  readonly #home: string | undefined;
  readonly #watched: Watched[] = [];
  readonly #marks: string[] = [];
  #cluster: AnyCluster | undefined;
  #proof: Promise<void> | undefined;

  /** A host that is not sure of its own folder gives no answer. */
  readonly hostServices: Record<string, (input: unknown) => Promise<string | undefined>> = {
    [LOOK]: async (input) => {
      const { agent, file } = lookSchema.parse(input);
      const watched = this.#watched.find((one) => one.agent === agent);
      return watched && this.#isMarked(watched) ? stampAt(watched, file) : undefined;
    },
  };

  constructor(home: string | undefined) {
    this.#home = home && resolve(home);
  }

  storageFor(agent: string): SharedStorage {
    return {
      home: this.#home,
      marks: this.#marks,
      watch: (folder) => {
        const watched = { agent, folder };
        this.#watched.push(watched);
        if (!this.#marks.includes(pathOf(watched, '.'))) this.#marks.push(pathOf(watched, '.'));
        return () => this.#assertMarked(watched);
      },
    };
  }

  #recorded(watched: Watched): string | undefined {
    return this.#cluster?.shared.get(valueName(watched));
  }

  #isMarked(watched: Watched): boolean {
    const mark = this.#recorded(watched);
    return mark !== undefined && markOf(watched, mark.split(' ')[0] ?? '') === mark;
  }

  #assertMarked(watched: Watched): void {
    if (this.#isMarked(watched)) return;
    throw notShared(watched, `the cluster's file in ${MARKS} is missing, or is a copy`);
  }

  /** While it has one, the other hosts take its shards. */
  get problem(): string | undefined {
    const lost = this.#watched.find((one) => this.#recorded(one) && !this.#isMarked(one));
    return lost && `it cannot see the workspace of "${lost.agent}" at ${lost.folder}`;
  }

  /** Call it before the cluster is joined, so that no shard moves to a host that is plainly wrong. */
  async open(cluster: AnyCluster): Promise<void> {
    this.#cluster = cluster;
    if (this.#watched.length > 0) await cluster.shared.refresh();
    for (const watched of this.#watched)
      if (this.#recorded(watched) && !isToBeAdopted(watched)) this.#assertMarked(watched);
  }

  /** No shard may be served before it resolves. Call it once the other hosts are known. */
  prove(): Promise<void> {
    this.#proof ??= this.#proveAll();
    return this.#proof;
  }

  async #proveAll(): Promise<void> {
    const proofs = await Promise.allSettled(this.#watched.map((one) => this.#prove(one)));
    for (const proof of proofs) if (proof.status === 'rejected') throw proof.reason;
    for (const watched of this.#watched) rmSync(pathOf(watched, ADOPT), { force: true });
  }

  async #prove(watched: Watched): Promise<void> {
    const cluster = must(this.#cluster, 'The cluster');
    const file = leaveFile(watched);
    const mark = markOf(watched, file);
    // After an update that failed, the record may have it.
    let mayBeRecorded = false;
    try {
      await this.#compare(cluster, watched, file);
      const before = this.#recorded(watched);
      if (before === undefined || (isToBeAdopted(watched) && !this.#isMarked(watched))) {
        mayBeRecorded = true;
        await cluster.shared.update(valueName(watched), (now) => (now === before ? mark : now));
        mayBeRecorded = this.#recorded(watched) === mark;
      }
      this.#assertMarked(watched);
    } finally {
      if (!mayBeRecorded) rmSync(pathOf(watched, file), { force: true });
    }
  }

  /** Baselines know many files by their stamps, so the hosts must agree on those too. */
  async #compare(cluster: AnyCluster, watched: Watched, file: string): Promise<void> {
    if (cluster.member.outage !== undefined) throw notStored(cluster.member.outage);
    const others = cluster.member.roster.hosts.filter(
      ({ id, isLive }) => isLive && id !== cluster.id,
    );
    const input = { agent: watched.agent, file };
    const stamps = await Promise.all(
      others.map(({ id }) => cluster.callHost(id, LOOK, input).catch(() => undefined)),
    );
    const own = stampAt(watched, file);
    const other = others.find((_, at) => stamps[at] !== undefined && stamps[at] !== own);
    if (!other) return;
    const how =
      stamps[others.indexOf(other)] === 'missing'
        ? 'does not see'
        : 'sees another inode or other times for';
    throw notShared(
      watched,
      `the host "${other.profile.name}" ${how} a file that was written here`,
    );
  }
}
