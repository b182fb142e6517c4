import type { Logger } from 'pino';
import { z } from 'zod';
import { SUBAGENT_ROLES } from '../../../actors/features/composition.ts';
import { count } from '../../../actors/kernel/text.ts';
import { type NatsSetting, urlFileIn } from '../../../host/adapters/bus/options.ts';
import type { Bus } from '../../../host/adapters/bus/port.ts';
import { startWorker } from '../../../host/adapters/bus/worker.ts';
import { ModelError, type ModelFunction } from '../../../host/adapters/models/port.ts';
import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import { systemClock, systemIds } from '../../../host/kernel/ports.ts';
import { openBus } from '../../../host/runtime/open-bus.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { type FailureListener, helpersOf, modelFor, noModel } from '../../config/models.ts';
import { type AgentConfig, anyCase } from '../../config/schema.ts';
import { loadSetup } from '../../config/setup.ts';
import { Screen } from '../output/screen.ts';
import { createLogger } from '../shared/logger.ts';
import { stopRequested } from '../shared/signals.ts';

const DEFAULT_SLOTS = 16;

const flagsSchema = z.object({ role: z.array(anyCase(z.enum(SUBAGENT_ROLES))).optional() });

function missingModel(agent: string): ModelFunction {
  return () => {
    throw new ModelError('rejected', `a worker has no model for "${agent}". Give it --model`);
  };
}

/** A URL file outlives its private server, and the cure is then the host and no server of one's own. */
async function reach(nats: NatsSetting, logger: Logger): Promise<Bus> {
  try {
    return await openBus(nats, { data: undefined, logger });
  } catch (error) {
    const file = urlFileIn(typeof nats === 'string' ? nats : nats.url);
    if (!file || !(error instanceof PinholdError) || error.code !== 'bus_unreachable') throw error;
    throw new PinholdError(
      'bus_unreachable',
      `--nats: the server that ${file} names cannot be reached. If a host wrote that file, start the host first.`,
    );
  }
}

export async function worker(flags: RawFlags): Promise<number> {
  const { role: asked } = checkFlags(flagsSchema, flags);
  const setup = await loadSetup(flags, 'worker');
  const { nats = 'auto', workers: slots = DEFAULT_SLOTS } = setup;
  if (nats === 'auto' || nats === 'off') {
    throw new PinholdError(
      'bad_config',
      "--nats: a worker needs the address of its host's NATS server, such as nats://127.0.0.1:4222.\n" +
        "For the private server of a host on this machine, use --nats file:.pinhold/nats.url (in the host's data folder).",
    );
  }
  if (slots === 0)
    throw new PinholdError('bad_config', '--workers: a worker needs at least 1 job at a time.');

  const logger = createLogger(setup.logLevel ?? 'info', setup);
  const onFailure: FailureListener = (role, error) =>
    logger.warn({ role, problem: messageOf(error) }, 'model call failed');
  const modelsOf = (agent?: AgentConfig) => ({
    roles: new Map(SUBAGENT_ROLES.map((role) => [role, modelFor(setup, agent, role, onFailure)])),
    helpers: agent && helpersOf(setup, agent, onFailure),
  });
  const shared = modelsOf();
  const byAgent = new Map(setup.agents.map((agent) => [agent.id, modelsOf(agent)]));

  const playable = SUBAGENT_ROLES.filter((role) =>
    [shared, ...byAgent.values()].some((models) => models.roles.get(role)),
  );
  const roles = [...new Set(asked ?? playable)];
  if (roles.length === 0 || roles.some((role) => !playable.includes(role))) throw noModel();

  const stopping = stopRequested();
  const bus = await reach(nats, logger);
  const screen = new Screen(process.stdout);
  try {
    const running = await startWorker({
      bus,
      slots,
      roles,
      modelFor(agent, role, helper = '') {
        const models = byAgent.get(agent) ?? shared;
        return models.helpers?.[helper]?.model ?? models.roles.get(role) ?? missingModel(agent);
      },
      traceContent: setup.traceContent,
      clock: systemClock,
      ids: systemIds,
      logger,
    });
    screen.line(['bold', `Worker ready on ${bus.description}`]);
    screen.line(['dim', `  ${count(slots, 'job')} at a time, as ${roles.join(', ')}`]);

    await stopping;
    screen.line('Finishing the jobs in hand…');
    await running.drain();
  } finally {
    await bus.close();
  }
  screen.line('Stopped.');
  return 0;
}
