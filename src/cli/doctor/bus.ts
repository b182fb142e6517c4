import type { Logger } from 'pino';
import type { Bus } from '../../../host/adapters/bus/port.ts';
import { messageOf } from '../../../host/kernel/errors.ts';
import { openBus } from '../../../host/runtime/open-bus.ts';
import type { Setup } from '../../config/setup.ts';
import { assertWorkersCanAttach } from '../../library/create-host.ts';
import { failWith, pass, type Result } from './check.ts';

/** Gives the bus too, if the trials may run on it. The caller closes it. */
export async function tryBus(
  { nats = 'auto', workers }: Setup,
  logger: Logger,
): Promise<{ result: Result; bus?: Bus }> {
  try {
    if (workers === 0) await assertWorkersCanAttach(nats);
    const bus = await openBus(nats, { data: undefined, logger });
    if (nats === 'auto' || nats === 'off') {
      // This private server is gone in a minute, so no worker should be told how to attach to it.
      const description = bus.description.replace(/ \(workers attach .*\)$/, '');
      return { result: pass(`The writer and the verifier run over ${description}.`), bus };
    }

    // A host on a shared server would take the jobs and results that wait there for the real one.
    await bus.close();
    return { result: pass(`${bus.description} answers, and has its streams. No job was sent.`) };
  } catch (error) {
    return { result: failWith(messageOf(error), 'Correct --nats, or use --nats off.') };
  }
}
