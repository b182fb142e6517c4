/** Slack, over socket mode or the signed Events API. */

import { createHmac } from 'node:crypto';
import { z } from 'zod';
import { jsonIn } from '../../../actors/kernel/json.ts';
import { MINUTE_MS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import type { Connector, Outgoing } from '../../../host/adapters/connectors/port.ts';
import { checkOptions } from '../../../host/kernel/check-input.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { withBangs } from '../platform/addressing.ts';
import { splitMarkdown } from '../platform/markdown.ts';
import {
  type Env,
  fromEnv,
  required,
  type SlackOptions,
  slackOptions,
} from '../platform/options.ts';
import {
  blaming,
  CALL_MS,
  isSameSecret,
  placeIn,
  unauthorized,
  withTimeout,
} from '../platform/wire.ts';
import { type SlackCall, slackApi, slackFiles } from './api.ts';
import { type Bot, SlackEvents } from './events.ts';
import { ChannelReaders } from './readers.ts';
import { openSocket } from './socket.ts';
import { escaped, richText } from './text.ts';

const PART_CHARACTERS = 3_000;
/** How far this machine's clock and Slack's may differ. An older request may be a replay. */
const SKEW_MS = 5 * MINUTE_MS;
const PAGES_SEARCHED = 10;

const challengeSchema = z.object({ type: z.literal('url_verification'), challenge: z.string() });

function signatureProblem(secret: string, headers: Headers, body: Buffer): string | undefined {
  const timestamp = headers.get('x-slack-request-timestamp') ?? '';
  const digest = createHmac('sha256', secret).update(`v0:${timestamp}:`).update(body).digest('hex');
  if (!isSameSecret(headers.get('x-slack-signature'), `v0=${digest}`))
    return 'X-Slack-Signature does not match. Check the signing secret.';
  if (!(Math.abs(Date.now() - Number(timestamp) * SECOND_MS) <= SKEW_MS))
    return "X-Slack-Request-Timestamp is over 5 minutes off. Check this machine's clock.";
  return undefined;
}

function channelOf(name: string, { conversation }: Outgoing): { channel: string; thread?: string } {
  const form = /^\w+:(\w+)(?::(\d+\.\d+))?$/;
  const [channel = '', thread] = placeIn(conversation, name, form, 'WORKSPACE_ID:CHANNEL_ID');
  return { channel, thread };
}

/** Each part is posted with its id as the id of its block, which Slack keeps. */
async function findPosted(
  call: SlackCall,
  { channel, thread }: ReturnType<typeof channelOf>,
  { id, at }: Outgoing,
  signal: AbortSignal,
): Promise<{ messageId: string } | null | undefined> {
  const oldest = String(Math.floor((at - SKEW_MS) / SECOND_MS));
  let cursor: string | undefined;

  for (let page = 0; page < PAGES_SEARCHED; page++) {
    const range = { channel, oldest, cursor, limit: 200 };
    const { messages, response_metadata: more } = await call<{
      messages?: { ts?: string; blocks?: { block_id?: string }[] }[];
      response_metadata?: { next_cursor?: string };
    }>(signal, ({ conversations }) =>
      thread ? conversations.replies({ ...range, ts: thread }) : conversations.history(range),
    );
    if (!messages) return undefined;

    const found = messages.find(({ blocks }) => blocks?.some((block) => block.block_id === id));
    if (found?.ts) return { messageId: found.ts };
    cursor = more?.next_cursor;
    if (!cursor) return null;
  }
  return undefined;
}

/** Secrets that `options` lacks are read from `env`. */
export function slack(options: SlackOptions = {}, env: Env = process.env): Connector {
  const {
    name = 'slack',
    agent,
    allow,
    names = [],
    apiUrl,
    ...given
  } = checkOptions(slackOptions, options, 'Slack');
  const botToken = required('Slack', env, 'botToken', 'SLACK_BOT_TOKEN', given.botToken);

  // Whoever names one way in has chosen it, whatever else the environment holds.
  const { appToken, signingSecret } =
    given.appToken || given.signingSecret
      ? given
      : {
          appToken: fromEnv(env, 'SLACK_APP_TOKEN'),
          signingSecret: fromEnv(env, 'SLACK_SIGNING_SECRET'),
        };
  if (!appToken && !signingSecret) {
    throw new PinholdError(
      'bad_config',
      'Slack: set SLACK_APP_TOKEN for socket mode, or SLACK_SIGNING_SECRET for the Events API.',
    );
  }

  const call = slackApi(botToken, apiUrl);
  const events = new SlackEvents(name, new ChannelReaders(call), slackFiles(botToken, apiUrl));
  let bot: Bot | undefined;

  async function identify(signal?: AbortSignal): Promise<Bot> {
    const {
      team_id: team,
      user_id: user,
      user: handle = name,
    } = await call(withTimeout(CALL_MS, signal), ({ auth }) => auth.test()).catch(
      blaming('botToken', 'Copy the xoxb- token from the app\'s "OAuth & Permissions" page.'),
    );
    if (!team || !user) throw new Error('Slack did not say whose token this is.');
    bot = { team, user, names: [handle, ...names] };
    return bot;
  }

  return {
    name,
    agent,
    allow,

    async connect(inbox, connection) {
      const self = await identify(connection.signal);
      if (!appToken) return;
      await openSocket({ appToken, apiUrl }, inbox, connection, (payload) =>
        events.take(payload, self, inbox),
      ).catch(
        blaming('appToken', 'Copy an xapp- token with connections:write from "Basic Information".'),
      );
    },

    async webhook(request, inbox) {
      const body = Buffer.from(await request.arrayBuffer());
      const problem = signingSecret
        ? signatureProblem(signingSecret, request.headers, body)
        : 'This connector has no signing secret, so it takes no webhooks.';
      if (problem) return unauthorized(problem);

      const payload = jsonIn(body.toString());
      const challenge = challengeSchema.safeParse(payload).data?.challenge;
      if (challenge !== undefined) return Response.json({ challenge });

      await events.take(payload, bot ?? (await identify()), inbox);
      return new Response(null, { status: 200 });
    },

    split: (text) => splitMarkdown(text, PART_CHARACTERS),

    async send(message, signal) {
      const { channel, thread } = channelOf(name, message);
      const text = message.role === 'notice' ? withBangs(message.text) : message.text;
      const { ts = '' } = await call(signal, ({ chat }) =>
        chat.postMessage({
          channel,
          thread_ts: thread,
          blocks: [richText(text, message.id)],
          text: escaped(text),
          mrkdwn: false,
          // A preview would have Slack fetch any address that a model was led to write.
          unfurl_links: false,
          unfurl_media: false,
        }),
      );
      return { messageId: ts };
    },

    lookup: (message, signal) => findPosted(call, channelOf(name, message), message, signal),
  };
}
