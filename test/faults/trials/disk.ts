/** The disk fills under load. The host refuses new work, says why, and carries on once there is room. */

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cp, mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { eventually } from '../../processes/site.ts';
import { sendOrder } from '../load.ts';

const DISK_MB = 32;
const REFUSALS = 20;

/** A tmpfs on the data folder, in a mount namespace that nothing else sees. Nothing if that is not allowed. */
async function smallDisk({ site: { data }, onClose }) {
  await mkdir(data);
  const script = `mount -t tmpfs -o size=${DISK_MB}m,mode=700 tmpfs "$0" && echo mounted && read _`;
  const holder = spawn('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, data]);
  const isMounted = await Promise.race([
    once(holder.stdout, 'data').then(() => true),
    once(holder, 'close').then(() => false),
  ]).catch(() => false);
  if (!isMounted) return undefined;
  onClose(() => holder.kill());

  const inside = join('/proc', String(holder.pid), 'root', data);
  const ballast = join(inside, 'ballast');
  return {
    method: 'tmpfs',
    under: ['nsenter', `--target=${holder.pid}`, '--user', '--mount', '--preserve-credentials'],
    fill: () =>
      assert.rejects(writeFile(ballast, Buffer.alloc(DISK_MB * 2 ** 20)), { code: 'ENOSPC' }),
    free: () => rm(ballast),
    copyOut: () => cp(inside, data, { recursive: true }),
  };
}

/** Where there is no such namespace: the host is forbidden to write to any file. */
function fileSizeLimit() {
  const limit = (bytes) => (host) =>
    execFileSync('prlimit', [`--pid=${host.pid}`, `--fsize=${bytes}:`]);
  return { method: 'file-size limit', under: [], fill: limit(0), free: limit('unlimited') };
}

const healthOf = async (host) => (await host.send('/commitments/health')).json();

export async function run(stage, dice, size) {
  const wanted = process.env.PINHOLD_FAULTS_DISK === 'limit' ? undefined : await smallDisk(stage);
  const disk = wanted ?? fileSizeLimit();
  const service = stage.keepHost({ under: disk.under });
  const load = stage.startLoad(service);
  const host = await service.ready();
  const { refused } = stage.record;

  const fillings = Math.ceil(size / 40);
  for (let filling = 0; filling < fillings; filling++) {
    await stage.progress(dice.between(1, 20));
    await disk.fill(host);

    // The write-ahead log is written over from its start, so it may have room for a while yet.
    await eventually(async () => {
      const { problems } = await healthOf(host);
      assert(
        problems.some(({ code }) => code === 'store_unavailable'),
        'Health does not report the full disk',
      );
    });
    for (let count = 0; count < REFUSALS; count++) {
      const order = `refused-${refused.size}`;
      const { status, error } = await sendOrder(host, order, { context: 'x'.repeat(200_000) });
      assert.deepEqual([status, error?.code], [503, 'store_unavailable']);
      refused.add(order);
    }
    assert((await host.commitments()).length > 0, 'The record cannot be read');

    await disk.free(host);
  }

  await stage.progress(1);
  assert.equal(service.up, host, 'The host needed a restart');

  if (disk.method === 'tmpfs') {
    await disk.fill();
    await service.kill();
    await eventually(() => assert.match(service.output(), /disk is full|disk with room/));
    await disk.free();
    await stage.progress(1);
  }
  const figures = await stage.audit(service, load, disk.copyOut);
  return { method: disk.method, fillings, refused: refused.size, ...figures };
}
