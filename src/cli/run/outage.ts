/** The host outwaits a model server that is not there. Someone at a terminal should not have to. */

import { deferred } from '../../../host/kernel/ports.ts';
import type { Ending } from './result.ts';

export const NO_SERVER: RegExp = /\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH)\b/;

/** With the host's back-off: 3 s for what is likely a wrong address, a minute for a restart. */
const TRIES = { atFirst: 3, onceAnswered: 7 };

export interface OutageWatch {
  /** Takes the description of each model call that fails. */
  failed(problem: string): void;
  answered(): void;
  /** Whether any call has failed. */
  hasFailed(): boolean;
  /** Resolves when it is time to give up. The commitment stays open. */
  ending: Promise<Ending>;
}

export function watchOutage(warn: (text: string) => void): OutageWatch {
  /** By description, which holds the role and the address. */
  const tries = new Map<string, number>();
  let hasFailed = false;
  let most = TRIES.atFirst;
  const end = deferred<Ending>();

  return {
    ending: end.promise,
    answered() {
      tries.clear();
      most = TRIES.onceAnswered;
    },
    hasFailed: () => hasFailed,
    failed(problem) {
      hasFailed = true;
      if (!NO_SERVER.test(problem)) return warn(problem);

      const tried = (tries.get(problem) ?? 0) + 1;
      tries.set(problem, tried);
      if (tried < most) return warn(`${problem}. Retrying (try ${tried + 1} of ${most}).`);
      end.resolve({
        status: 'needs_person',
        reason: `${problem}. Check that the model's server is running, and that --model-url (or the model's url in the config) is its address.`,
      });
    },
  };
}
