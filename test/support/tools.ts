/** Small outside tools for scripted agents, and ways to read what a model was shown. */

import { z } from 'zod';
import { defineTool } from '../../src/index.ts';
import { call, toolResults } from './script.ts';

/** A read-only tool that takes no arguments. */
export const reader = (name, run) =>
  defineTool({ name, description: `Read ${name}`, effect: 'read', input: z.object({}), run });

/** `note` writes a page and `pages` reads them all. A write ends only when `ready` does. */
export function notebook({ ready = () => {} } = {}) {
  const pages = [];
  const write = defineTool({
    name: 'note',
    description: 'Add a page',
    effect: 'write',
    input: z.object({ text: z.string() }),
    async run({ text }) {
      await ready();
      pages.push(text);
      return { noted: text };
    },
  });
  return { pages, tools: [write, reader('pages', () => ({ pages }))] };
}

export const note = (text) => call('note', { text });
export const look = () => call('pages');
export const pin = (key, body = 'Remember this') => call('pin', { key, body });
export const unpin = (key) => call('unpin', { key });
export const verify = (key = 'job') => call('verify_commitment', { key });
export const spawn = (prompt = 'Help out', fields = {}) => call('spawn', { prompt, ...fields });
export const reply = (text) => call('reply', { text });

/** A criterion that the host decides: the notebook has this page. */
export const noted = (value, id = 'noted') => ({
  id,
  text: `"${value}" is noted`,
  check: { tool: 'pages', args: {}, path: '/pages', op: 'contains', value },
});

/** The refusal code of each tool result in a request, or `ok`. */
export const codesIn = (request) =>
  toolResults(request).map((result) => result?.error?.code ?? 'ok');

export const toolNames = (request) => request.tools.map(({ name }) => name);

/** The register as a request leaves it: its latest list, and each listed pin as it was last shown. */
export function registerIn({ messages }) {
  const notes = messages
    .filter(({ volatile }) => volatile)
    .map(({ text }) => text)
    .join('\n');
  const lists = [
    ...notes.matchAll(
      /^Your register (?:now holds: (.*)\.(?:\ncommitment:.*|\nThe host will.*|\nDo not.*)*|is now empty)/gm,
    ),
  ];
  const [list, keys] = lists.at(-1) ?? [];
  if (!keys) return '';

  const pins = new Map(
    [...notes.matchAll(/<pin key=("[^\n]*") kind=.*?<\/pin>/gs)].map(([pin, key]) => [
      JSON.parse(key),
      pin,
    ]),
  );
  const held = keys === 'no pins' ? [] : JSON.parse(`[${keys}]`);
  return [list, ...held.map((key) => pins.get(key) ?? `MISSING ${key}`)].join('\n');
}

/** The last thing that a request adds to the history, such as a nudge. */
export const latestIn = (request) => request.messages.findLast(({ volatile }) => !volatile).text;

/** Opens each gate in turn, and lets the host come to rest after it. */
export async function release(host, ...gates) {
  for (const held of gates) {
    held.open();
    await host.settle();
  }
}

/** Each sub-agent that was ever launched, as `role: outcome`. */
export const subagents = (host) =>
  host.store
    .find('subagents', {})
    .sort((a, b) => a.ordinal - b.ordinal)
    .map(({ role, outcome }) => `${role}: ${outcome ?? 'running'}`);

/** What the people in a conversation see, as `role: text`. */
export const chat = async (host, conversation) =>
  (await host.messages(conversation)).map(({ role, text }) => `${role}: ${text}`);

/** A model call, tool run or send that never ends. */
export const hang = () => new Promise(() => {});
