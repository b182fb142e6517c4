import { onTestFinished } from 'vitest';
import { createHost } from '../../src/index.ts';
import { eventually } from '../support/process.ts';
import { scripted } from '../support/script.ts';

export async function closing(opening) {
  const opened = await opening;
  onTestFinished(() => opened.close());
  return opened;
}

/** A real host, in real time, with this connector. `heard` has each message that it handed in. */
export async function hosting(connector, script = {}, model = scripted(script)) {
  const heard = [];
  const tapped = (inbox) => ({
    ...inbox,
    receive(message) {
      heard.push(message);
      return inbox.receive(message);
    },
  });
  const tap = {
    ...connector,
    connect: (inbox, connection) => connector.connect(tapped(inbox), connection),
    webhook: (request, inbox) => connector.webhook(request, tapped(inbox)),
  };
  const host = await closing(createHost({ data: ':memory:', model, connectors: [tap] }));
  const deliveries = async () => (await host.listDeliveries({ agent: 'default' })).items;

  return {
    host,
    model,
    heard,
    deliveries,
    webhook: (request) => host.webhook(connector.name, request),
    /** Waits until this many replies have gone as far as they will. */
    settled: (count) =>
      eventually(async () => {
        const done = (await deliveries()).filter(({ state }) => !/owed|sending/.test(state));
        if (done.length < count) throw new Error(`Only ${done.length} of ${count} have settled`);
        return done;
      }),
  };
}
