/** The `connectors` of a config file. */

import { z } from 'zod';
import type { Connector } from '../../host/adapters/connectors/port.ts';
import { type Env, slackOptions, smsOptions, telegramOptions } from './platform/options.ts';
import { slack } from './slack/connector.ts';
import { sms } from './sms/connector.ts';
import { telegram } from './telegram/connector.ts';

function isCode(value: unknown): value is Connector {
  const { connect, webhook, send } = (value ?? {}) as Connector;
  return [connect, webhook, send].some((member) => typeof member === 'function');
}

function withLowerType(value: unknown): unknown {
  const { type } = (value ?? {}) as { type?: unknown };
  return typeof type === 'string'
    ? { ...(value as object), type: type.trim().toLowerCase() }
    : value;
}

const builtIn = z.discriminatedUnion(
  'type',
  [
    slackOptions.extend({ type: z.literal('slack') }),
    telegramOptions.extend({ type: z.literal('telegram') }),
    smsOptions.extend({ type: z.literal('sms') }),
  ],
  { error: 'must be slack, telegram or sms' },
);

export const connectorsSchema = z.array(
  z.union([z.custom<Connector>(isCode), z.preprocess(withLowerType, builtIn)], {
    error: 'must be a group with a type: slack, telegram or sms',
  }),
  { error: 'must be a list, each entry beginning with "- type: slack", telegram or sms' },
);

type Settings = z.output<typeof connectorsSchema>;

export function connectorsOf(settings: Settings = [], env: Env = {}): Connector[] {
  return settings.map((setting) => {
    if (isCode(setting)) return setting;
    const { type, ...options } = setting;
    return { slack, telegram, sms }[type](options, env);
  });
}

/** For a command that takes no messages from the platforms, but may finish work that came from them. */
export function sendingOnly(connectors: Connector[]): Connector[] {
  return connectors
    .filter(({ send }) => send)
    .map((connector) => ({
      name: connector.name,
      split: connector.split?.bind(connector),
      send: connector.send?.bind(connector),
      lookup: connector.lookup?.bind(connector),
    }));
}

/** For a host that runs nothing. It needs their names, and none of their secrets. */
export function namesOnly(settings: Settings = []): Connector[] {
  return settings.map((setting) => ({
    name: isCode(setting) ? setting.name : (setting.name ?? setting.type),
    send: () => Promise.reject(new Error('A stopped host sends nothing')),
  }));
}
