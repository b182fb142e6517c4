import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openStore } from '../../host/record/open.ts';
import { tempFolder } from '../host/fixtures.ts';
import { rig } from '../support/rig.ts';
import { call, commit, say, toolResults } from '../support/script.ts';

export const MARKER = 'zanzibar';

/** A store in a folder of its own. `files` gives every byte in that folder, as text. */
export function storeOnDisk() {
  const folder = tempFolder();
  const store = openStore(folder);
  onTestFinished(() => store.close());
  const files = () =>
    readdirSync(folder)
      .map((name) => readFileSync(join(folder, name), 'latin1'))
      .join('');
  return { store, files, folder };
}

const latest = (request) =>
  request.messages.findLast(
    (entry) => entry.role === 'user' && !entry.volatile && !entry.text.startsWith('<host>'),
  );

/**
 * An agent that acts on the first word of the last message. "Plan" commits and waits, "Do" commits and
 * finishes, "List" reviews and repeats all that it saw, and "Copy" does that as work of its own.
 */
function obedient(request) {
  const asked = latest(request);
  const text = asked?.text.replace(/^".*?" says: /, '') ?? '';
  const results = toolResults({
    messages: request.messages.slice(request.messages.indexOf(asked)),
  });
  const [verb, word = 'job'] = text.split(' ');
  const wait = (key) => call('wait_on', { key, reason: 'external', until: '1d' });
  const steps = {
    Plan: [commit(word, text), wait(word)],
    Do: [commit(word, text)],
    List: [call('review_commitments')],
    Show: [call('review_commitments', { id: word })],
    Copy: [
      call('review_commitments'),
      commit('copy', JSON.stringify(results[0] ?? '')),
      wait('copy'),
    ],
    Ask: [
      commit(word, text),
      call('wait_on', { key: word, reason: 'human_input', question: `${MARKER}?` }),
    ],
    Read: [call('pages')],
  };
  return steps[verb]?.[results.length] ?? say(`I saw ${JSON.stringify(results)} for ${text}`);
}

/** A host on a platform that records each send. `direct` is ann's own chat, and `team` has bob too. */
export async function onPlatform({ agent = {}, ports, beforeSend } = {}) {
  const sent = [];
  const connector = {
    name: 'chat',
    async send({ conversation, text }) {
      beforeSend?.();
      sent.push({ conversation, text });
      return { messageId: `p${sent.length}` };
    },
  };
  const host = await rig({
    script: { agent: obedient },
    agent,
    ports,
    options: { connectors: [connector] },
  });
  const MEMBERS = { direct: ['ann'], team: ['ann', 'bob'] };

  return Object.assign(host, {
    sent,
    async tell(conversation, text, fields = {}) {
      const members = MEMBERS[conversation] ?? [fields.from ?? 'ann'];
      return (await host.say(text, { conversation, connector: 'chat', members, ...fields })).reply;
    },
    /** All that the people in a conversation can read from the host. */
    shown: async (conversation) => JSON.stringify(await host.messages(conversation)),
    lastPrompt: () => JSON.stringify(host.model.requests.agent.at(-1)),
    statuses: async () => (await host.commitments()).map(({ status }) => status),
  });
}
