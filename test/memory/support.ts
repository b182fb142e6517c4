import { rig } from '../support/rig.ts';
import { call, say, textOf } from '../support/script.ts';

export const summary = (text) => call('history_summary', { text });

/** Keeps every word in capitals that it is shown. */
export const faithful = (request) =>
  summary(`Of note: ${[...new Set(textOf(request).match(/\b[A-Z]{5,}\d*\b/g))].join(' ')}`);

export const summaryIn = (request) => /<summary>\n(.*?)\n<\/summary>/s.exec(textOf(request))?.[1];

/** Searches for whatever follows "Find", and answers with all that it found. */
function searching({ messages }) {
  const last = messages.findLast(({ volatile }) => !volatile);
  if (last.role === 'tool') return say(JSON.stringify(last.result));
  const query = /\bFind (.*)/s.exec(last.text)?.[1];
  return query ? call('search_history', { query }) : say('Noted.');
}

/** A host with room for 6,000 characters of history. */
export async function remembering({ agent, script, ...rest } = {}) {
  const host = await rig({
    agent: { turn: { historyTokens: 2_000 }, ...agent },
    script: { agent: searching, summariser: faithful, ...script },
    ...rest,
  });
  const where = (conversation) => ({ agent: 'default', conversation });
  const act = (done) => done.then(host.settle);

  return Object.assign(host, {
    latest: () => host.model.requests.agent.at(-1),
    async chat(messages, fields) {
      for (let n = 0; n < messages; n++) await host.say(`${n} ${'so on '.repeat(60)}`, fields);
    },
    search: async (query, fields) =>
      JSON.parse(await (await host.say(`Find ${query}`, fields)).reply),
    /** The texts that a search finds, from a new conversation of the sender's. */
    async find(query, fields) {
      const conversation = `search ${host.model.requests.agent.length}`;
      const { results } = await host.search(query, { conversation, ...fields });
      await host.say('/clear', { conversation, ...fields });
      return results.map(({ text }) => text);
    },
    revoke: (id, conversation = 'main') =>
      act(host.host.revokeMaterial({ ...where(conversation), kind: 'message', id })),
    erase: (conversation = 'main') =>
      act(host.host.eraseConversation({ ...where(conversation), reason: 'on request' })),
  });
}
