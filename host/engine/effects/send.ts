/** Sends the next part of a message, and finds out what became of a send that was cut off. */

import type { DeliveryEvent, SendResult } from '../../../actors/core/protocols/delivery.ts';
import type { MessageRow } from '../../../actors/core/protocols/rows.ts';
import { shownText } from '../../../actors/core/tables/messages.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { must } from '../../../actors/kernel/tables.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import { type Connector, type Outgoing, SendRefused } from '../../adapters/connectors/port.ts';
import { messageOf } from '../../kernel/errors.ts';
import { sleep } from '../../kernel/ports.ts';
import type { Core } from '../core.ts';
import type { Task } from '../loop/outbox.ts';
import { withinTime } from './run-tool.ts';

const SEND_LIMIT = { timeoutSeconds: 60 };
/** A platform may still be working on a request whose caller has gone, so it is asked twice. */
const SECOND_LOOK_MS = 5 * SECOND_MS;
const CUT_OFF = 'the host stopped while it was being sent';
const NEVER_SENT: MessageRow['state'][] = ['silent', 'withheld'];

/** Whether what a notice asks for has been seen to since it was written. */
function isOutdated(view: AgentReader, delivery: string): boolean {
  const premise = view.peek('delivery', delivery)?.context.premise;
  if (!premise) return false;

  const { table, id, status, attempts } = premise;
  const hasMovedOn =
    attempts !== undefined && view.peek('commitment', id)?.context.attempts !== attempts;
  return hasMovedOn || view.get(table, { id })?.status !== status;
}

async function reconcile(
  { clock, store, share }: Core,
  { row, signal, recovering }: Task,
  connector: Connector,
  message: Outgoing,
  problem: string,
): Promise<SendResult> {
  if (!connector.lookup) return { type: 'send.unknown', problem };

  const { conversation } = must(store.get('deliveries', { id: row.actor }), 'The delivery');
  const look = () =>
    withinTime(clock, SEND_LIMIT, signal, async (inner) => {
      const found = await connector.lookup?.(message, inner);
      if (!found?.messageId) return found === null ? null : undefined;
      // A look-up that goes by the text can find an earlier message that said the same.
      const platformId = String(found.messageId);
      return store.get('deliveries', { conversation, platformId }) ? undefined : platformId;
    }).catch(() => undefined);

  let platformId = await look();
  if (!platformId) {
    await sleep(clock, SECOND_LOOK_MS, signal);
    platformId = signal.aborted ? undefined : await look();
  }
  if (platformId) return { type: 'send.succeeded', platformId };
  // In a cluster the host that began it may be frozen or cut off, and may yet send it.
  return platformId === null && !(recovering && share)
    ? { type: 'send.refused', problem, retryAfterMs: 0 }
    : { type: 'send.unknown', problem };
}

async function attempt(
  core: Core,
  task: Task,
  connector: Connector,
  message: Outgoing,
): Promise<SendResult> {
  let problem = CUT_OFF;
  if (!task.recovering) {
    try {
      const sent = await withinTime(core.clock, SEND_LIMIT, task.signal, (signal) =>
        connector.send?.(message, signal),
      );
      if (sent?.messageId) return { type: 'send.succeeded', platformId: String(sent.messageId) };
      problem = 'the platform gave no message id';
    } catch (error) {
      problem = messageOf(error);
      if (error instanceof SendRefused)
        return { type: 'send.refused', problem, retryAfterMs: error.retryAfterMs };
    }
  }
  return reconcile(core, task, connector, message, problem);
}

export async function sendNextPart(core: Core, task: Task): Promise<DeliveryEvent> {
  // A change of members that is being stored may yet withhold the message.
  await task.whenHeld();
  const { store, connectors } = core;
  const { agent, actor: id } = task.row;
  const view = core.loop.view(agent);
  const { conversation, ordinal, role } = must(store.get('deliveries', { id }), `Delivery ${id}`);
  const place = must(store.get('conversations', { id: conversation }), 'The conversation');
  const message = must(store.get('messages', { conversation, ordinal }), 'The message');
  const { partsSent } = must(view.peek('delivery', id), `Delivery ${id}`).context;

  const isWithheld = NEVER_SENT.includes(message.state);
  if (!task.recovering && (isWithheld || isOutdated(view, id))) return { type: 'outdated' };
  // It may have arrived, and a look-up could need the words that may no longer be given out.
  if (isWithheld) return { type: 'send.unknown', problem: `${CUT_OFF}, and it is now withheld` };

  const connector = connectors.get(place.connector ?? '');
  if (!connector?.send) {
    const problem = `the connector "${place.connector}" is not configured`;
    return { type: task.recovering ? 'send.unknown' : 'send.refused', problem };
  }

  const texts = connector.split?.(shownText(message)) ?? [shownText(message)];
  const [text, parts] = [texts[partsSent], texts.length];
  if (text === undefined) {
    return partsSent > 0
      ? { type: 'nothing.left' }
      : { type: 'send.refused', problem: "the connector's split gave no parts" };
  }

  const result = await attempt(core, task, connector, {
    id: partsSent === 0 ? id : `${id}.${partsSent + 1}`,
    agent,
    conversation: place.name,
    role,
    text,
    at: message.at,
  });
  if (parts === 1 || !('problem' in result)) return { ...result, parts };
  return { ...result, parts, problem: `part ${partsSent + 1} of ${parts}: ${result.problem}` };
}
