/** The connector of the terminal and of the HTTP API, whose people read their replies from the host. */

import type { Inbox, Incoming } from '../../host/adapters/connectors/port.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import type { Host } from '../library/create-host.ts';

export interface Direct {
  /** Rejects with the refusal, as its sender is there to hear it. */
  say(message: Incoming): Promise<{ id: string; duplicate: boolean }>;
  close(): void;
}

/** Anyone may talk through it: the caller has checked a token, or is the operator's own terminal. */
export async function connectDirectly(host: Host, name: string): Promise<Direct> {
  let inbox: Inbox;
  const close = await host.connect({
    name,
    allow: ['*'],
    async connect(given) {
      inbox = given;
    },
  });

  return {
    close,
    async say(message) {
      const reception = await inbox.receive(message);
      if (reception.status === 'refused') throw new PinholdError(reception.code, reception.message);
      return { id: message.id, duplicate: reception.status === 'duplicate' };
    },
  };
}
