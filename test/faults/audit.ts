/** Holds what the host says, and what the outside world saw, to what the host acknowledged. */

import Database from 'better-sqlite3';

export const isVerified = ({ role, text }) => role === 'notice' && text.startsWith('Verified: ');

/** Any notice is a last word here: either the work is verified, or its requester is told that it stopped. */
export const toldOf = ({ sent }) =>
  new Set(sent.filter(({ role }) => role === 'notice').map(({ conversation }) => conversation));

/** Each order has a conversation of its own, named after it. */
function breachesOf(order, record, { messages, commitments, pins }) {
  const here = ({ conversation }) => conversation === order;
  const stored = (messages.get(order) ?? []).filter(({ role }) => role === 'user').length;
  const [own, sent] = [commitments.filter(here), record.sent.filter(here)];
  const { status } = own[0] ?? {};
  const placed = record.placed.filter((write) => write.order === order).length;
  const verified = sent.filter(isVerified).length;
  const isWithAPerson = [undefined, 'escalated', 'failed'].includes(status);
  const isTold = sent.some(({ role }) => role === 'notice');

  return [
    stored !== 1 && `its message is stored ${stored} times`,
    own.length > 1 && `it has ${own.length} commitments`,
    placed > 1 && `it was placed ${placed} times`,
    verified > 1 && `it was announced as verified ${verified} times`,
    new Set(sent.map(({ id }) => id)).size < sent.length && 'a message was sent twice',
    status === 'completed' && placed === 0 && 'it is completed and was never placed',
    status === 'completed' && verified === 0 && 'it is completed and nobody was told',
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

async function all(host, path) {
  const items = [];
  for (let after = ''; after !== null; ) {
    const page = await host.request(`${path}?limit=500&after=${encodeURIComponent(after)}`);
    items.push(...page.items);
    after = page.next;
  }
  return items;
}

/** The host's own account of these orders, through its API. */
export async function accountOf(host, { acknowledged, refused }) {
  const messages = new Map();
  for (const order of [...acknowledged, ...refused]) {
    const response = await host.send(`/agents/default/conversations/${order}/messages`);
    const { items } = await response.json();
    if (response.status !== 404) messages.set(order, items);
  }
  return {
    messages,
    commitments: await all(host, '/agents/default/commitments'),
    pins: await all(host, '/agents/default/pins'),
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
