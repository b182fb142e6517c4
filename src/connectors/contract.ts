/** What every connector must do, as checks that any test runner can run against a real host. */

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND_MS } from '../../actors/kernel/limits.ts';
import type { Connector, Inbox } from '../../host/adapters/connectors/port.ts';
import { PinholdError } from '../../host/kernel/errors.ts';
import { inFolder } from '../../host/kernel/folder.ts';
import { createHost, type Host } from '../library/create-host.ts';

const PATIENCE_MS = 30 * SECOND_MS;
const LOOK_MS = 20;

/**
 * `busy` declines a send and asks for a short wait. The other two end the request with no answer:
 * `swallow` before showing the message, and `hang_up` after.
 */
export type SendFault = 'busy' | 'swallow' | 'hang_up';

/** Your stand-in for the platform, with one person in a direct chat with the agent. */
export interface ContractPlatform {
  /** Your connector, pointed at the stand-in, and allowing that person. */
  connector: Connector;
  /**
   * Delivers the person's message number `n`, by `webhook` if that is the platform's way. The same
   * `n` is the same message again. Gives whether the connector acknowledged it.
   */
  deliver(
    message: { n: number; text: string },
    webhook: (request: Request) => Promise<Response>,
  ): Promise<boolean>;
  /** The texts that the person has been shown, oldest first. */
  shown(): string[] | Promise<string[]>;
  /** Meets one send with this fault, after letting `passing` sends through. */
  fail(fault: SendFault, passing: number): void;
  close(): void | Promise<void>;
}

export interface ContractCheck {
  title: string;
  /** Rejects if the connector breaks the contract. */
  run(): Promise<void>;
}

/** A host on a folder of its own, whose model always gives `reply`. */
class Trial {
  readonly platform: ContractPlatform;
  readonly #data: string;
  #host: Host | undefined;
  reply: string = 'The answer.';
  modelCalls: number = 0;
  isDiskFull: boolean = false;

  constructor(platform: ContractPlatform, data: string) {
    this.platform = platform;
    this.#data = data;
  }

  get host(): Host {
    assert.ok(this.#host);
    return this.#host;
  }

  async start(allow: Connector['allow'] = this.platform.connector.allow): Promise<void> {
    await this.stop();
    const real = this.platform.connector;
    const { connect, webhook } = real;
    const failing = (inbox: Inbox): Inbox => ({
      ...inbox,
      receive: (message) =>
        this.isDiskFull
          ? Promise.reject(new PinholdError('store_unavailable', 'The disk is full.'))
          : inbox.receive(message),
    });
    const connector: Connector = {
      name: real.name,
      allow,
      connect: connect && ((inbox, line) => connect.call(real, failing(inbox), line)),
      webhook: webhook && ((request, inbox) => webhook.call(real, request, failing(inbox))),
      split: real.split?.bind(real),
      send: real.send?.bind(real),
      lookup: real.lookup?.bind(real),
    };
    this.#host = await createHost({
      data: this.#data,
      agents: [{ id: real.agent ?? 'default' }],
      connectors: [connector],
      model: () => {
        this.modelCalls++;
        return { text: this.reply };
      },
    });
  }

  async stop(): Promise<void> {
    await this.#host?.close();
  }

  deliver(n: number): Promise<boolean> {
    return this.platform.deliver({ n, text: `Question ${n}` }, (request) =>
      this.host.webhook(this.platform.connector.name, request),
    );
  }

  async until(what: string, holds: () => Promise<boolean>): Promise<void> {
    for (let waited = 0; !(await holds()); waited += LOOK_MS) {
      assert.ok(waited < PATIENCE_MS, `Gave up waiting for ${what}.`);
      await sleep(LOOK_MS);
    }
  }

  /** Waits until this many replies have gone as far as they will, and gives their states. */
  async deliveryStates(replies: number): Promise<string[]> {
    let states: string[] = [];
    await this.until('the reply to be sent', async () => {
      const { items } = await this.host.listDeliveries({ agent: this.host.agents[0] ?? '' });
      states = items.map(({ state }) => state);
      return states.length >= replies && !states.some((state) => /^(owed|sending)$/.test(state));
    });
    return states;
  }

  async heard(): Promise<number> {
    const { items } = await this.host.listEvents({ agent: this.host.agents[0] ?? '' });
    return items.filter((event) => event.type === 'message' && event.role === 'user').length;
  }
}

const CHECKS: Record<string, (trial: Trial) => Promise<void>> = {
  async 'a message is stored before it is acknowledged, and its reply is shown'(trial) {
    assert.ok(await trial.deliver(1), 'It was not acknowledged.');
    assert.equal(await trial.heard(), 1, 'It was acknowledged, but not stored.');
    assert.deepEqual(await trial.deliveryStates(1), ['sent']);
    assert.deepEqual(await trial.platform.shown(), [trial.reply]);
  },

  async 'a message that is delivered again, also after a restart, is answered once'(trial) {
    await trial.deliver(1);
    await trial.deliver(1);
    await trial.deliveryStates(1);
    await trial.start();
    assert.ok(await trial.deliver(1), 'The repeat was not acknowledged.');
    assert.equal(await trial.heard(), 1, "The repeat was stored. Use the platform's message id.");
    assert.equal(trial.modelCalls, 1);
  },

  async 'a message that could not be stored is not acknowledged, and is taken later'(trial) {
    trial.isDiskFull = true;
    assert.ok(!(await trial.deliver(1)), 'It was acknowledged. Await `receive` first.');
    trial.isDiskFull = false;
    await trial.until('it to be taken', () => trial.deliver(1));
    assert.deepEqual(await trial.deliveryStates(1), ['sent']);
  },

  async 'a message from someone who is not allowed is acknowledged, and not stored'(trial) {
    await trial.start([]);
    assert.ok(await trial.deliver(1), 'A refusal is final, so acknowledge it.');
    assert.equal(await trial.heard(), 0);
  },

  async 'a long reply that meets a busy platform arrives whole, in order and once'(trial) {
    const words = Array.from({ length: 2_000 }, (_, index) => `word${index}`);
    trial.reply = words.join(' ');
    const parts = trial.platform.connector.split?.(trial.reply).length ?? 1;
    trial.platform.fail('busy', parts > 1 ? 1 : 0);

    await trial.deliver(1);
    assert.deepEqual(
      await trial.deliveryStates(1),
      ['sent'],
      'When busy, throw SendRefused with retryAfterMs.',
    );
    assert.deepEqual((await trial.platform.shown()).join(' ').match(/\S+/g), words);
  },

  async 'a send that the platform swallows is not taken for sent'(trial) {
    trial.platform.fail('swallow', 0);
    await trial.deliver(1);
    const [state] = await trial.deliveryStates(1);
    assert.notEqual(state, 'failed', 'With no answer it is uncertain. Do not throw SendRefused.');
    assert.deepEqual(await trial.platform.shown(), state === 'sent' ? [trial.reply] : []);
  },

  async 'a send whose answer is lost is not shown twice'(trial) {
    trial.platform.fail('hang_up', 0);
    await trial.deliver(1);
    const [state] = await trial.deliveryStates(1);
    assert.notEqual(state, 'failed', 'With no answer it is uncertain. Do not throw SendRefused.');
    assert.deepEqual(await trial.platform.shown(), [trial.reply]);
  },
};

/** Each check opens a platform and a host of its own, so they may run side by side. */
export function connectorContract(
  open: () => ContractPlatform | Promise<ContractPlatform>,
): ContractCheck[] {
  return Object.entries(CHECKS).map(([title, check]) => ({
    title,
    async run() {
      const platform = await open();
      await inFolder({}, async (data) => {
        const trial = new Trial(platform, data);
        try {
          await trial.start();
          await check(trial);
        } finally {
          await trial.stop();
          await platform.close();
        }
      });
    },
  }));
}
