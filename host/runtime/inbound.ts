/** What a connector hands in is checked against its allow-list, and then stored as any message is. */

import type { Logger } from 'pino';
import {
  acceptMessage,
  type Message,
  messageSchema,
} from '../../actors/core/conversation/accept.ts';
import { notify } from '../../actors/core/tables/notices.ts';
import { isRefusal, refuse } from '../../actors/kernel/refusal.ts';
import type { AgentReader, AgentTransaction } from '../../actors/kernel/transaction.ts';
import type { Connector, Inbox, Incoming, Reception } from '../adapters/connectors/port.ts';
import type { Core } from '../engine/core.ts';
import { assertUsableOutput } from '../engine/effects/output.ts';
import { checkInput } from '../kernel/check-input.ts';
import { PinholdError } from '../kernel/errors.ts';
import type { Clock } from '../kernel/ports.ts';
import { pacer } from '../kernel/slices.ts';
import { withUploads } from '../kernel/uploads.ts';
import { messageChange } from '../operations/define/change.ts';

/** The host is at fault and not the message, so the platform should offer it again. */
const PASSING: PinholdError['code'][] = [
  'host_closed',
  'store_unavailable',
  'outcome_unknown',
  'data_damaged',
];

function allowList(entries: readonly string[]): (person: string) => boolean {
  const literal = (text: string): string => text.replace(/[\\^$.+?()[\]{}|]/g, '\\$&');
  const patterns = entries.map(
    (entry) => new RegExp(`^${entry.split('*').map(literal).join('.*')}$`, 's'),
  );
  return (person) => patterns.some((pattern) => pattern.test(person));
}

/** The host's id of the notice that the platform knows by `platformId`. */
function noticeSentAs(
  view: AgentReader,
  conversation: string,
  platformId: string,
): string | undefined {
  const sent = view.get('deliveries', { conversation, platformId, role: 'notice' });
  return sent && view.get('messages', { conversation, ordinal: sent.ordinal })?.id;
}

function* takeFromPlatform(
  tx: AgentTransaction,
  message: Message,
  inReplyTo: string | undefined,
): ReturnType<typeof acceptMessage> {
  const known = tx.get('conversations', { agent: tx.agent, name: message.conversation });
  if (!known) return yield* acceptMessage(tx, message);
  if (known.connector !== message.connector) {
    return refuse(
      'forbidden',
      `conversation: "${known.name}" was begun elsewhere, so no reply would reach this platform. Give the connector another name.`,
    );
  }

  const replyTo = inReplyTo ? noticeSentAs(tx, known.id, inReplyTo) : message.replyTo;
  const accepted = yield* acceptMessage(tx, { ...message, replyTo });
  // The platform is told that the message arrived, so only a notice can tell its sender otherwise.
  if (isRefusal(accepted) && accepted.error.code === 'queue_full' && message.addressed !== 'no') {
    const [oldest] = tx.find('inbox', { conversation: known.id }, { limit: 1 });
    const notice = { kind: 'queue_full', message: accepted.error.message } as const;
    notify(tx, known.id, { id: `queue_full:${oldest?.ordinal}`, notice, news: false });
  }
  return accepted;
}

/** A checked message on its way to an agent. */
export interface Arrival {
  agent: string;
  message: Message;
  /** Set for one from an outside platform. */
  platform?: { inReplyTo: string | undefined };
}

/** What connectors need of the host. */
export interface Intake {
  clock: Clock;
  logger: Logger;
  agents(): string[];
  view(agent: string): AgentReader;
  has(said: { agent: string; conversation: string; id: string }): Promise<boolean>;
  take(arrival: Arrival): Promise<{ duplicate: boolean }>;
}

export function intakeOf(core: Core): Intake {
  const { store, clock, logger, loop } = core;
  return {
    clock,
    logger,
    agents: () => [...core.agents.keys()],
    view: (agent) => loop.view(agent),

    async has({ agent, conversation: name, id }) {
      const conversation = store.get('conversations', { agent, name })?.id;
      return (
        conversation !== undefined &&
        store.count('messages', { conversation, role: 'user', id }) > 0
      );
    },

    take: ({ agent, message, platform }) =>
      messageChange(core, agent, message, (tx) =>
        platform ? takeFromPlatform(tx, message, platform.inReplyTo) : acceptMessage(tx, message),
      ),
  };
}

export function inboxFor(intake: Intake, connector: Connector, ownAgent: string): Inbox {
  const logger = intake.logger.child({ connector: connector.name });
  const isAllowed = allowList(connector.allow ?? []);

  async function store({
    agent = ownAgent,
    inReplyTo,
    download,
    ...fields
  }: Incoming): Promise<Reception> {
    const pace = pacer(intake.clock);
    const isWordless = Boolean(fields.attachments?.length) && !fields.text?.trim();
    const checked = checkInput(messageSchema, {
      ...fields,
      ...(isWordless && { text: '(no text)' }),
      ...(connector.send && { connector: connector.name }),
    });
    if (!isAllowed(checked.from)) {
      throw new PinholdError(
        'forbidden',
        `"${checked.from}" may not talk to the agent. To let them, add that to the connector's allow list.`,
      );
    }

    if (checked.output) await assertUsableOutput(checked.output);
    const { conversation, id, addressed } = checked;
    const isWanted =
      download && addressed !== 'no' && !(await intake.has({ agent, conversation, id }));
    if (checked.attachments?.length) await pace();
    const message = withUploads(isWanted ? { ...checked, attachments: await download() } : checked);
    if (message.attachments?.length) await pace();
    const platform = connector.send && { inReplyTo };
    const { duplicate } = await intake.take({ agent, message, platform });
    return { status: duplicate ? 'duplicate' : 'stored' };
  }

  return {
    logger,

    receive: (incoming) =>
      store(incoming).catch((error: unknown) => {
        if (!(error instanceof PinholdError) || PASSING.includes(error.code)) throw error;
        const { code, message } = error;
        const level = incoming.addressed === 'no' || !connector.send ? 'debug' : 'warn';
        logger[level]({ code, problem: message }, 'message refused');
        return { status: 'refused', code, message };
      }),

    recall(name) {
      const view = intake.view(ownAgent);
      const row = view.get('conversations', { agent: ownAgent, name });
      if (!row) return undefined;

      const agentTakesPart =
        Boolean(view.peek('conversation', row.id)?.context.turns) ||
        view.get('deliveries', { conversation: row.id }) !== undefined;
      return { members: row.audience, agentTakesPart };
    },

    firstHeardAt() {
      const view = intake.view(ownAgent);
      const [earliest] = view
        .find('conversations', { agent: ownAgent, connector: connector.name })
        .flatMap(({ id }) =>
          view.find('messages', { conversation: id, role: 'user' }, { limit: 1 }),
        )
        .sort((a, b) => a.at - b.at);
      return earliest?.at;
    },
  };
}
