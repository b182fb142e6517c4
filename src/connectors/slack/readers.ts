/** Who can read a channel, as far as Slack will say. */

import type { Logger } from 'pino';
import { MINUTE_MS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import { withTimeout } from '../platform/wire.ts';
import type { SlackCall } from './api.ts';

/** Every thread stores its audience, so a crowd is not listed in full. */
const LISTED = 200;
const CHANNELS_KEPT = 1_000;
const FRESH_MS = MINUTE_MS;
/** Slack wants an event acknowledged within 3 s. */
const PATIENCE_MS = 2 * SECOND_MS;

export interface Readers {
  users: string[];
  /** False if others can read it too, as anyone in the workspace can a public channel. */
  isWhole: boolean;
}

export const UNKNOWN: Readers = { users: [], isWhole: false };

export class ChannelReaders {
  readonly #call: SlackCall;
  readonly #known: Map<string, { readers: Readers; until: number }> = new Map();

  constructor(call: SlackCall) {
    this.#call = call;
  }

  async of(channel: string, logger: Logger): Promise<Readers> {
    const known = this.#known.get(channel);
    if (known && known.until > Date.now()) return known.readers;

    try {
      const [info, { members = [], response_metadata: more }] = await this.#call(
        withTimeout(PATIENCE_MS),
        ({ conversations }) =>
          Promise.all([
            conversations.info({ channel }),
            conversations.members({ channel, limit: LISTED }),
          ]),
      );
      const isClosed = Boolean(info.channel?.is_private || info.channel?.is_mpim);
      const readers = { users: members, isWhole: isClosed && !more?.next_cursor };
      if (this.#known.size >= CHANNELS_KEPT) this.#known.clear();
      this.#known.set(channel, { readers, until: Date.now() + FRESH_MS });
      return readers;
    } catch (error) {
      logger.warn({ channel, err: error }, "a channel's members could not be listed");
      // Word of anyone joining or leaving would have dropped the old list.
      return known?.readers ?? UNKNOWN;
    }
  }

  forget(channel: string): void {
    this.#known.delete(channel);
  }
}
