/** Opens a host: its data folder, its agents and its bus. */

import type { NatsSetting } from '../../host/adapters/bus/options.ts';
import type { Bus } from '../../host/adapters/bus/port.ts';
import { Slots } from '../../host/adapters/models/slots.ts';
import type { Agent } from '../../host/control/agents.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import { IN_MEMORY } from '../../host/record/port.ts';
import { Connections } from '../../host/runtime/connections.ts';
import { intakeOf } from '../../host/runtime/inbound.ts';
import { type Runtime, startRuntime } from '../../host/runtime/start.ts';
import { type Host, hostOn } from './host/host.ts';
import { busFor, type HostOptions, type Ports, planOf, resolveAgents } from './host/options.ts';

export { auditOn, type Host } from './host/host.ts';
export type { HostOptions, Ports } from './host/options.ts';

export async function assertWorkersCanAttach(nats: NatsSetting): Promise<void> {
  const { findNatsServer } = await import('../../host/adapters/bus/nats/find-server.ts');
  if (nats !== 'off' && (nats !== 'auto' || findNatsServer())) return;
  throw new PinholdError(
    'bad_config',
    'workers: 0 leaves every job to outside workers, and none can reach the in-process bus. ' +
      'Set --workers to 1 or more, or use a NATS server: install nats-server, or give --nats URL.',
  );
}

export async function openHost(
  options: HostOptions,
  ports: Ports,
): Promise<{ host: Host; runtime: Runtime }> {
  const plan = planOf(options, ports);
  const { data, clock, connectors } = plan;
  const { explainStoreError, openStoreWhenFree } = await import('../../host/record/open.ts');

  const store =
    ports.store ?? (await openStoreWhenFree(data ?? IN_MEMORY, plan.waitForDataSeconds, clock));
  let agents: Agent[] = [];
  let bus: Bus | undefined;
  let host: Host | undefined;
  const release = async (): Promise<void> => {
    if (!ports.bus) await bus?.close();
    if (!ports.store) store.close();
  };

  try {
    agents = await resolveAgents(plan, ports, store);
    bus = await busFor(plan, ports);
    const slots = new Slots(plan.modelCalls);
    const runtime = await startRuntime({ ...plan, store, agents, bus, slots });
    const connections = new Connections(intakeOf(runtime.core));
    host = hostOn(runtime, connections, bus, release);
    if (bus) await Promise.all(connectors.map((connector) => connections.open(connector)));
    return { host, runtime };
  } catch (error) {
    await (host ? host.close() : Promise.all(agents.map((agent) => agent.close())).then(release));
    throw explainStoreError(error, data ?? IN_MEMORY);
  }
}

export async function createHost(options: HostOptions): Promise<Host> {
  if (options?.cluster !== undefined)
    return (await (await import('./cluster/host.ts')).openClusterHost(options, {})).host;
  if (options?.workers === 0) await assertWorkersCanAttach(options.nats ?? 'off');
  return (await openHost(options, {})).host;
}
