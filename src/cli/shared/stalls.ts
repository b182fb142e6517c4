import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import type { Cancel } from '../../../host/kernel/ports.ts';
import type { Host } from '../../library/create-host.ts';
import { commitmentsIn } from './records.ts';

const LOOK_MS = 3 * SECOND_MS;
const SILENT_WAITS = ['worker', 'provider', 'agent', 'external'];

/** Says why work stands still when no event would: it lacks a worker, a provider or its wake-up. */
export function watchStalls(
  host: Host,
  { agent, conversation }: { agent: string; conversation: string },
  warn: (text: string) => void,
): Cancel {
  const told = new Set<string>();
  const look = async (): Promise<void> => {
    const stalls = (await commitmentsIn(host, { agent, conversation, open: true }))
      .filter(({ waitingFor }) => SILENT_WAITS.includes(waitingFor ?? ''))
      .map(({ key, next }) => `${key}: ${next}`);
    for (const stall of stalls.filter((text) => !told.has(text))) {
      told.add(stall);
      warn(stall);
    }
  };
  // It fails only once the host has closed, when there is nothing left to say.
  const timer = setInterval(() => look().catch(() => {}), LOOK_MS).unref();
  return () => clearInterval(timer);
}
