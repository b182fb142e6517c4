/** The subjects, streams and consumers under one prefix, and how to make those that are missing. */

import { createHash } from 'node:crypto';
import {
  AckPolicy,
  type ConsumerConfig,
  DiscardPolicy,
  JetStreamApiCodes,
  JetStreamApiError,
  type JetStreamManager,
  RetentionPolicy,
  StorageType,
  type StreamConfig,
} from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import type { SubagentRole } from '../../../../actors/core/protocols/model.ts';
import { SUBAGENT_ROLES } from '../../../../actors/features/composition.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../../../actors/kernel/limits.ts';
import type { Ticket } from '../protocol.ts';

export const DEFAULT_PREFIX = 'pinhold';

/** Shorter than a claim's lease, so a dead worker's ticket is free when the host gives up on it. */
export const TICKET_ACK_MS = 5 * SECOND_MS;
/** Shorter than a restarted host's grace, so it gets what its last life took and did not commit. */
const RESULT_ACK_MS = 2 * SECOND_MS;

export interface Queue {
  stream: string;
  consumer: string;
  subject: string;
}

export interface Layout {
  claims: string;
  workers: string;
  results: Queue;
  jobs(role: SubagentRole | '*'): Queue;
  handouts(role: SubagentRole): string;
  /** Where one host of a cluster hears from the others. */
  peer(host: string): string;
  subjectOf(ticket: Ticket, copy: number): string;
}

export function layoutOf(prefix: string): Layout {
  return {
    claims: `${prefix}.claims`,
    workers: `${prefix}.workers`,
    results: { stream: `${prefix}_results`, consumer: 'host', subject: `${prefix}.results` },
    jobs: (role) => ({
      stream: `${prefix}_jobs`,
      consumer: role,
      subject: `${prefix}.jobs.${role}.*`,
    }),
    handouts: (role) => `${prefix}.handouts.${role}`,
    peer: (host) => `${prefix}.hosts.${host}`,
    subjectOf({ role, job, token }, copy) {
      // Hashed, since an id may hold dots, spaces and wildcards.
      const id = createHash('sha256').update(`${job}\n${token}`).digest('hex').slice(0, 32);
      return `${prefix}.jobs.${role}.${id}-${copy}`;
    },
  };
}

/** Whether the subject is that of a ticket which has gone unclaimed before. */
export function isLaterCopy(subject: string): boolean {
  return /-[1-9]\d*$/.test(subject);
}

export function isApiError(error: unknown, code: number): boolean {
  return error instanceof JetStreamApiError && error.code === code;
}

async function ensureStream(
  manager: JetStreamManager,
  { stream: name, subject }: Queue,
  replicas: number | undefined,
  settings: Partial<StreamConfig>,
): Promise<void> {
  try {
    const { config } = await manager.streams.info(name);
    if (replicas !== undefined && config.num_replicas !== replicas)
      await manager.streams.update(name, { num_replicas: replicas });
  } catch (error) {
    if (!isApiError(error, JetStreamApiCodes.StreamNotFound)) throw error;
    await manager.streams.add({
      name,
      subjects: [subject],
      retention: RetentionPolicy.Workqueue,
      storage: StorageType.File,
      num_replicas: replicas ?? 1,
      ...settings,
    });
  }
}

async function ensureConsumer(
  manager: JetStreamManager,
  { stream, consumer, subject }: Queue,
  ackMs: number,
): Promise<void> {
  const exists = (): Promise<boolean> =>
    manager.consumers.info(stream, consumer).then(
      () => true,
      (error) =>
        isApiError(error, JetStreamApiCodes.ConsumerNotFound) ? false : Promise.reject(error),
    );
  if (await exists()) return;

  const config: Partial<ConsumerConfig> = {
    durable_name: consumer,
    filter_subject: subject,
    ack_policy: AckPolicy.Explicit,
    ack_wait: nanos(ackMs),
    // Slots bound what is in hand, and the host counts the tries.
    max_ack_pending: -1,
    max_deliver: -1,
    max_waiting: 65_536,
  };
  try {
    await manager.consumers.add(stream, config);
  } catch (error) {
    // A work queue refuses the second of two processes that make a consumer at once.
    if (!(await exists())) throw error;
  }
}

export async function ensureLayout(
  manager: JetStreamManager,
  layout: Layout,
  replicas: number | undefined,
): Promise<void> {
  await ensureStream(manager, layout.jobs('*'), replicas, {
    // A ticket offered again is turned away while its first copy waits, and so keeps its place.
    max_msgs_per_subject: 1,
    discard: DiscardPolicy.New,
    discard_new_per_subject: true,
    // Clears the tickets of jobs that ended while no worker was there.
    max_age: nanos(10 * MINUTE_MS),
  });
  await ensureStream(manager, layout.results, replicas, { max_age: nanos(7 * DAY_MS) });

  for (const role of SUBAGENT_ROLES)
    await ensureConsumer(manager, layout.jobs(role), TICKET_ACK_MS);
  await ensureConsumer(manager, layout.results, RESULT_ACK_MS);
}
