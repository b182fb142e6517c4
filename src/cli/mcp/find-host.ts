/** The host of a data folder: the one that is running, or else one in this process. */

import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { nameSchema } from '../../../actors/core/conversation/accept.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import type { Operations } from '../../../host/operations/index.ts';
import { connect } from '../../api/client.ts';
import type { RawFlags } from '../../config/flags.ts';
import { loadSetup } from '../../config/setup.ts';
import { DEFAULT_CONVERSATION } from '../../mcp/session.ts';
import type { Hosting } from '../shared/hosting.ts';

/** A host holds its folder a little before it answers, and a little after. */
const HANDOVER_MS = 45 * SECOND_MS;
const POLL_MS = 200;

export const placeFlags = z.object({
  agent: z.string().optional(),
  conversation: nameSchema.default(DEFAULT_CONVERSATION),
});

export interface HostFinder {
  host(): Promise<Operations>;
  /** Closes the host if it is this process's own. */
  close(): Promise<void>;
}

export async function whenFree<T>(attempt: () => Promise<T>): Promise<T> {
  const giveUpAt = Date.now() + HANDOVER_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      const isInUse = error instanceof PinholdError && error.code === 'data_in_use';
      if (!isInUse || Date.now() >= giveUpAt) throw error;
      await sleep(POLL_MS);
    }
  }
}

export function hostFinder(flags: RawFlags, data: string): HostFinder {
  let own: Hosting | undefined;
  let finding: Promise<Operations> | undefined;

  async function find(): Promise<Operations> {
    const running = own?.host ?? (await connect(data));
    if (running) return running;

    const { prepareHosting } = await import('../shared/hosting.ts');
    own = await prepareHosting(await loadSetup(flags, 'host'), { port: 0, logLevel: 'warn' })();
    return own.host;
  }

  return {
    host() {
      finding ??= whenFree(find).finally(() => {
        finding = undefined;
      });
      return finding;
    },
    async close() {
      await finding?.catch(() => {});
      await own?.close();
    },
  };
}
