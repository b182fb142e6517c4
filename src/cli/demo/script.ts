/** The demo's project and its stand-in for a model. Everything else in the demo is the real host. */

import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelReply, ModelRequest } from '../../../actors/core/protocols/model.ts';
import type { ModelFunction } from '../../../host/adapters/models/port.ts';

export const REQUEST = 'Prepare release 1.4.0: bump the version and add it to the changelog.';

const KEY = 'commitment:release-1.4.0';

const manifest = (version: string): string =>
  `${JSON.stringify({ name: 'lantern', version }, null, 2)}\n`;
const changelog = (latest: string): string =>
  `# Changelog\n\n${latest}## 1.3.2\n\n- Fix a crash.\n`;

export const FILES = {
  'project/package.json': manifest('1.3.2'),
  'project/CHANGELOG.md': changelog(''),
};

const call = (name: string, args: object): ModelReply => ({ toolCalls: [{ name, args }] });

const AGENT: ModelReply[] = [
  call('commit', { key: KEY, description: REQUEST }),
  call('read_file', { path: 'package.json' }),
  call('write_file', { path: 'package.json', content: manifest('1.4.0') }),
  { text: 'Done! The version is 1.4.0 and the changelog is up to date.' },
  call('read_file', { path: 'CHANGELOG.md' }),
  call('write_file', {
    path: 'CHANGELOG.md',
    content: changelog('## 1.4.0\n\n- Add dark mode.\n\n'),
  }),
  { text: 'I had not touched the changelog. It now has an entry for 1.4.0.' },
];

const CARD = call('commitment_card', {
  key: KEY,
  summary: 'Release 1.4.0 is prepared',
  criteria: [
    {
      id: 'version',
      text: 'package.json has version 1.4.0',
      check: {
        tool: 'read_file',
        args: { path: 'package.json' },
        path: '/content',
        op: 'contains',
        value: '1.4.0',
      },
    },
    { id: 'changelog', text: 'CHANGELOG.md says what is new in 1.4.0' },
  ],
});

/** It reads the changelog and judges by what is there, so its verdict is not part of the script. */
function verify({ messages }: ModelRequest): ModelReply {
  const read = messages.findLast((message) => message.role === 'tool');
  if (!read) return call('read_file', { path: 'CHANGELOG.md' });

  const latest = /## ([\d.]+)/.exec(JSON.stringify(read.result))?.[1];
  const finding =
    latest === '1.4.0'
      ? { status: 'pass', evidence: 'The top entry is 1.4.0, and it lists a change.' }
      : {
          status: 'fail',
          evidence: `The top entry is still ${latest}. There is none for 1.4.0.`,
          retry: 'Add a 1.4.0 entry to CHANGELOG.md.',
        };
  return call('commitment_verdict', {
    key: KEY,
    summary: 'Read CHANGELOG.md.',
    criteria: [{ id: 'changelog', ...finding }],
  });
}

/** `beatMs` slows it to a pace that a person can follow. */
export function scriptedModel(beatMs: number): ModelFunction {
  return async (request, { signal, onText }) => {
    const pause = (beats: number) => sleep(beats * beatMs, undefined, { signal });
    await pause(request.role === 'writer' ? 0.5 : 1);
    if (request.role === 'writer') return CARD;
    if (request.role !== 'agent') return verify(request);

    const step = request.messages.filter(({ role }) => role === 'assistant').length;
    const reply = AGENT[step] ?? { text: 'That is all I can do.' };
    for (const word of reply.text?.split(/(?<= )/) ?? []) {
      onText(word);
      await pause(0.1);
    }
    return reply;
  };
}
