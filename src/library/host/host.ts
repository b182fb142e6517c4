/** What a program holds of a host, and that for a host on one store. */

import type { AuditEntry } from '../../../actors/core/tables/audit.ts';
import type { Bus } from '../../../host/adapters/bus/port.ts';
import type { Connector } from '../../../host/adapters/connectors/port.ts';
import { EVERYTHING, type LiveEvent } from '../../../host/engine/observers.ts';
import { checkOptions } from '../../../host/kernel/check-input.ts';
import { hostClosed } from '../../../host/kernel/errors.ts';
import type { Cancel } from '../../../host/kernel/ports.ts';
import { hostChange } from '../../../host/operations/define/change.ts';
import { bindOperations, type Operations } from '../../../host/operations/index.ts';
import type { Connections } from '../../../host/runtime/connections.ts';
import { type Health, withConnectors } from '../../../host/runtime/health.ts';
import type { Runtime } from '../../../host/runtime/start.ts';
import { type AgentRef, agentRef } from './agent-ref.ts';
import { lateConnectorSchema } from './options.ts';

export interface Host extends Operations {
  readonly agents: readonly string[];
  /** Which bus it is on, in words. */
  readonly bus: string;
  agent(id: string): AgentRef;
  /** Calls `listener` with each committed event and each piece of streamed text. */
  subscribe(listener: (event: LiveEvent) => void): Cancel;
  /** Answers a platform's request for the named connector, from any HTTP server. */
  webhook(connector: string, request: Request): Promise<Response>;
  /** Adds a connector without `send`, whose people read from the host. Gives the way to remove it. */
  connect(connector: Connector): Promise<Cancel>;
  health(): Promise<Health>;
  /** Leaves nothing running. Unfinished work carries on when a host next opens the folder. */
  close(): Promise<void>;
}

export const AUDIT = Symbol();

export type Auditing = Host & { [AUDIT](entry: AuditEntry): Promise<void> };

/** For the server's own decisions. The library offers no way to write to the audit trail. */
export function auditOn(host: Host, entry: AuditEntry): Promise<void> {
  return (host as Auditing)[AUDIT](entry);
}

export function hostOn(
  runtime: Runtime,
  connections: Connections,
  bus: Bus | undefined,
  release: () => Promise<void>,
): Auditing {
  const { core } = runtime;
  const onClosing = new Set<() => void>();
  const refs = new Map<string, AgentRef>();
  let closing: Promise<void> | undefined;
  let isClosed = false;

  const assertOpen = (): void => {
    if (isClosed) throw hostClosed();
  };
  const onClose = (run: () => void): Cancel => {
    onClosing.add(run);
    return () => void onClosing.delete(run);
  };
  const operations = bindOperations(core, assertOpen);

  return {
    ...operations,
    [AUDIT]: (entry) => hostChange(core, 'audit', entry),
    get agents() {
      return [...core.agents.keys()];
    },
    bus: bus?.description ?? 'none',
    agent(id) {
      const ref = refs.get(id) ?? agentRef(core, id, operations, { onClose, assertOpen });
      refs.set(id, ref);
      return ref;
    },
    subscribe: (listener) =>
      core.observers.listen(EVERYTHING, (events) => {
        for (const event of events) core.observers.call(listener, event);
      }),
    webhook: (name, request) => connections.webhook(name, request),
    async connect(connector) {
      if (closing) throw hostClosed();
      checkOptions(lateConnectorSchema, connector, 'Connector');
      return connections.open(connector);
    },
    async health() {
      assertOpen();
      return withConnectors(await runtime.health(), connections.standings, core.clock.now());
    },
    close() {
      closing ??= (async () => {
        connections.close();
        await runtime.close();
        isClosed = true;
        // Lets callers whose messages made the last commit start following them before all are told.
        await new Promise<void>((done) => core.clock.soon(done));
        for (const run of [...onClosing]) core.observers.call(run, undefined);
        await release();
      })();
      return closing;
    },
  };
}
