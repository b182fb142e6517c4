/** SIGKILL for the host, a worker or NATS, `size` times under load. */

import { setTimeout as sleep } from 'node:timers/promises';
import { killableNats } from '../services.ts';

const LONGEST_GAP_MS = 1_000;
/** The other kills do not wait for the last victim to be back, so they overlap, or cut a start short. */
const CHANCE_OF_RECOVERY = 0.7;

export async function run(stage, dice, size) {
  const server = await killableNats(stage.site.folder, 'nats');
  let natsIsBack = Promise.resolve();
  stage.onClose(() => natsIsBack.finally(server.stop));
  const host = stage.keepHost({ nats: server.url });
  const workers = [stage.keepWorker(server.url), stage.keepWorker(server.url)];

  const victims = {
    host: host.kill,
    worker: () => dice.pick(workers).kill(),
    async nats() {
      await natsIsBack;
      await server.kill();
      natsIsBack = sleep(dice.between(0, LONGEST_GAP_MS)).then(() => server.restart());
      return true;
    },
  };
  const names = Object.keys(victims);
  const kills = Object.fromEntries(names.map((name) => [name, 0]));

  const load = stage.startLoad(host);
  await stage.progress(1);
  for (let kill = 0; kill < size; kill++) {
    if (dice.chance(CHANCE_OF_RECOVERY))
      await Promise.all([host, ...workers].map((service) => service.ready()));
    await sleep(dice.between(0, LONGEST_GAP_MS));

    // Each kind goes once first, so that the smallest run has them all.
    const name = names[kill] ?? dice.pick(names);
    while (!(await victims[name]())) await sleep(50);
    kills[name]++;
  }

  await stage.progress(1);
  return { ...kills, ...(await stage.audit(host, load)) };
}
