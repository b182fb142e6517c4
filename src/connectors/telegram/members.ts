/** A bot cannot list a group's members, but it can ask whether those who have spoken are still in it. */

import { z } from 'zod';
import { unlistedReaders } from '../../../actors/core/tables/audience.ts';
import { MINUTE_MS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import { Declined, withTimeout } from '../platform/wire.ts';
import type { TelegramCall } from './api.ts';

const LISTED = 50;
const ANSWERS_KEPT = 10_000;
const FRESH_MS = 10 * MINUTE_MS;
/** Updates are taken one at a time, so those behind this one are waiting. */
const PATIENCE_MS = 2 * SECOND_MS;

const departure = z.object({
  message: z.object({
    chat: z.object({ id: z.int() }),
    left_chat_member: z.object({ id: z.int() }),
  }),
});

export class GroupMembers {
  readonly #call: TelegramCall;
  /** Until when each person counts as present in a chat without being asked about. */
  readonly #present: Map<string, number> = new Map();

  constructor(call: TelegramCall) {
    this.#call = call;
  }

  /** The sender, those of `earlier` who have not left, and one member for everyone else. */
  async of(chat: number, sender: number, earlier: readonly string[]): Promise<string[]> {
    this.#note(chat, sender);
    const others = earlier.flatMap((member) => /^telegram:(\d+)$/.exec(member)?.[1] ?? []);
    const users = [...new Set([sender, ...others.map(Number)])].slice(0, LISTED);
    const stays = await Promise.all(users.map((user) => this.#isIn(chat, user)));
    const people = users.filter((_, index) => stays[index]).map((user) => `telegram:${user}`);
    return [...people, unlistedReaders(`telegram:${chat}`)];
  }

  recordDeparture(update: unknown): void {
    const left = departure.safeParse(update).data?.message;
    if (left) this.#present.delete(`${left.chat.id}:${left.left_chat_member.id}`);
  }

  #note(chat: number, user: number): void {
    if (this.#present.size >= ANSWERS_KEPT) this.#present.clear();
    this.#present.set(`${chat}:${user}`, Date.now() + FRESH_MS);
  }

  async #isIn(chat: number, user: number): Promise<boolean> {
    if ((this.#present.get(`${chat}:${user}`) ?? 0) > Date.now()) return true;
    try {
      const member = await this.#call(withTimeout(PATIENCE_MS), (api, signal) =>
        api.getChatMember(chat, user, signal),
      );
      const isIn =
        member.status === 'restricted' ? member.is_member : !/left|kicked/.test(member.status);
      if (isIn) this.#note(chat, user);
      return isIn;
    } catch (error) {
      // Dropping someone ends their work that drew on this chat, so a passing fault must not.
      return !(error instanceof Declined && error.retryAfterMs === undefined);
    }
  }
}
