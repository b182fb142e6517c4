/** What every trial has: a folder, the outside world, a way to start processes, and the audit. */

import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DATABASE_FILE } from '../../host/record/backup.ts';
import { answering, eventually, openSite } from '../processes/site.ts';
import { accountOf, breaches, integrityOf, isVerified } from './audit.ts';
import { startLoad } from './load.ts';
import { openOutside } from './outside.ts';
import { keepRunning } from './services.ts';

const CHECKOUT = join(import.meta.dirname, '..', '..');
const CONFIG = join(import.meta.dirname, 'config.mjs');

export async function openStage(dice, script) {
  const folder = await mkdtemp(join(tmpdir(), 'pinhold-faults-'));
  const logs = [];
  const site = await openSite(CHECKOUT, folder, ({ output }, [command]) =>
    logs.push(() => `$ pinhold ${command}\n${output()}`),
  );
  const outside = await openOutside(dice, script);
  const { record, model } = outside;
  const crashes = [];
  const toClose = [outside.close, site.close];

  const flags = ['--config', CONFIG, ...model.flags];
  const environment = (nats) => ({ OUTSIDE_URL: outside.url, NATS: JSON.stringify(nats) });
  const verified = () => record.sent.filter(isVerified).length;

  function keep(start, untilReady) {
    const service = keepRunning(start, untilReady, (output) => crashes.push(output));
    toClose.push(service.stop);
    return service;
  }

  const stage = {
    site,
    record,
    model,
    flags,
    environment,
    crashes,
    keep,
    database: join(site.data, DATABASE_FILE),
    onClose: (close) => toClose.push(close),
    /** Adds a line to `progress.log` in the trial's folder. */
    report: (figures) =>
      appendFileSync(
        join(folder, 'progress.log'),
        `${JSON.stringify({ at: new Date(), ...figures })}\n`,
      ),

    /** With a NATS server of the trial's, the host leaves every job to workers. */
    startHost({ nats = 'off', env = {}, under = [] } = {}) {
      const workers = nats === 'off' ? [] : ['--workers', '0'];
      return site.startHost([...flags, ...workers], { ...environment(nats), ...env }, under);
    },
    keepHost: (options) => keep(() => stage.startHost(options), answering),
    keepWorker: (nats) =>
      keep(
        () => site.start(['worker', ...flags], environment(nats)),
        (running) => running.prints(/Worker ready/),
      ),

    startLoad(host) {
      const load = startLoad(record, () => host.up);
      toClose.push(load.stop);
      return load;
    },
    /** Resolves once this many more orders are verified. */
    progress(orders, patienceMs) {
      const goal = verified() + orders;
      return eventually(
        () => assert(verified() >= goal, `Work stalled at ${verified()} orders`),
        patienceMs,
      );
    },

    /** Lets the work in hand end, checks it all, and stops the host. Gives the figures. */
    async audit(host, load, fetchFiles = () => {}) {
      load.stop();
      // If some never end, the breaches below say which.
      await eventually(() => assert.equal(load.underWay(), 0)).catch(() => {});
      const check = async () =>
        assert.deepEqual(breaches(record, await accountOf(await host.ready(), record)), []);
      await eventually(check, 5_000);

      assert.equal(load.underWay(), 0, 'Some orders were never acknowledged');
      assert.deepEqual(crashes, [], 'A process ended by itself');
      assert.equal((await host.stop('SIGTERM')).code, 0, 'The host did not stop cleanly');
      await fetchFiles();
      assert.equal(integrityOf(stage.database), 'ok');
      const acknowledged = record.acknowledged.size;
      return { acknowledged, verified: verified(), handedToAPerson: acknowledged - verified() };
    },

    /** With `keepsFiles`, the folder stays, and gets all that the processes printed. */
    async close({ keepsFiles = false } = {}) {
      for (const close of toClose.reverse()) await close();
      if (!keepsFiles) return rm(folder, { recursive: true, force: true });
      await writeFile(join(folder, 'output.log'), logs.map((log) => log()).join('\n'));
    },
  };
  return stage;
}
