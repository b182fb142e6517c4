/** Holds what the host says, and what the outside world saw, to what the host acknowledged. */

import Database from 'better-sqlite3';

export const isVerified = ({ role, text }) => role === 'notice' && text.startsWith('Verified: ');

/** Any notice is a last word here: either the work is verified, or its requester is told that it stopped. */
export const toldOf = ({ sent }) =>
  new Set(sent.filter(({ role }) => role === 'notice').map(({ conversation }) => conversation));

/** Each order has a conversation of its own, named after it. */
function breachesOf(order, record, { messages, commitments, pins, needs }) {
  const here = ({ conversation }) => conversation === order;
  const stored = (messages.get(order) ?? []).filter(({ role }) => role === 'user').length;
  const [own, sent] = [commitments.filter(here), record.sent.filter(here)];
  const { status, requester } = own[0] ?? {};
  const placed = record.placed.filter((write) => write.order === order).length;
  const verified = sent.filter(isVerified).length;
  const asks = (kind) => needs.some((need) => here(need) && need.kind === kind);
  const isWithAPerson =
    [undefined, 'escalated', 'failed'].includes(status) || (asks('uncertain_write') && requester);
  // A send that may have arrived is not made again: an operator is asked about it.
  const isTold = sent.some(({ role }) => role === 'notice') || asks('uncertain_send');

  return [
    stored !== 1 && `its message is stored ${stored} times`,
    own.length > 1 && `it has ${own.length} commitments`,
    placed > 1 && `it was placed ${placed} times`,
    verified > 1 && `it was announced as verified ${verified} times`,
    new Set(sent.map(({ id }) => id)).size < sent.length && 'a message was sent twice',
    status === 'completed' && placed === 0 && 'it is completed and was never placed',
    status === 'completed' &&
      verified === 0 &&
      !asks('uncertain_send') &&
      'it is completed and nobody was told',
    status === 'completed' && pins.some(here) && 'it is completed and still pinned',
    status !== 'completed' && verified > 0 && `it was announced as verified and is ${status}`,
    status !== 'completed' &&
      !(isWithAPerson && isTold) &&
      `nobody has it in hand, and it is ${status ?? 'not a commitment'}`,
  ].filter(Boolean);
}

export function breaches(record, account) {
  return [
    ...[...record.acknowledged].flatMap((order) =>
      breachesOf(order, record, account).map((breach) => `${order}: ${breach}`),
    ),
    ...[...record.refused]
      .filter((order) => account.messages.has(order))
      .map((order) => `${order}: it was refused, and is stored`),
    ...account.problems.map(({ message }) => `health: ${message}`),
  ];
}

/** Each agent's events must have come as the log has them. Those of different agents have no one order. */
export function streamBreaches(followed, log) {
  const textsOf = (events, wanted) =>
    events
      .filter(({ agent }) => agent === wanted)
      .map(({ cursor: _, ...event }) => JSON.stringify(event));

  return [...new Set([...followed, ...log].map(({ agent }) => agent))].flatMap((agent) => {
    const [got, stored] = [textsOf(followed, agent), textsOf(log, agent)];
    const longer = got.length > stored.length ? got : stored;
    const at = longer.findIndex((_, place) => got[place] !== stored[place]);
    return at < 0 ? [] : `${agent}: the stream gave ${got[at]} where the log has ${stored[at]}`;
  });
}

export const messagesPath = (agent, order) => `/agents/${agent}/conversations/${order}/messages`;

export async function all(host, path) {
  const items = [];
  for (let after = ''; after !== null; ) {
    const page = await host.request(
      `${path}?${new URLSearchParams({ limit: 500, ...(after && { after }) })}`,
    );
    items.push(...page.items);
    after = page.next;
  }
  return items;
}

/** The host's own account of these orders, through its API. */
export async function accountOf(
  host,
  { acknowledged, refused },
  { agents = ['default'], agentOf = () => 'default' } = {},
) {
  const ofAll = async (list) =>
    (await Promise.all(agents.map((agent) => all(host, `/agents/${agent}/${list}`)))).flat();
  const messages = new Map();
  for (const order of [...acknowledged, ...refused]) {
    const response = await host.send(messagesPath(agentOf(order), order));
    const { items, error } = await response.json();
    if (response.ok) messages.set(order, items);
    else if (response.status !== 404) throw new Error(error.message);
  }
  return {
    messages,
    commitments: await ofAll('commitments'),
    pins: await ofAll('pins'),
    needs: await all(host, '/needs'),
    problems: (await (await host.send('/commitments/health')).json()).problems,
  };
}

export function integrityOf(file) {
  const database = new Database(file, { readonly: true });
  try {
    return database.pragma('integrity_check', { simple: true });
  } finally {
    database.close();
  }
}
