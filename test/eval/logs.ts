/** Small logs in OpenAI's message format. */

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

export const user = (content) => ({ role: 'user', content });
export const agent = (content) => ({ role: 'assistant', content });
export const result = (id, content) => ({ role: 'tool', tool_call_id: id, content });
export const calling = (...calls) => ({
  role: 'assistant',
  content: null,
  tool_calls: calls.map(([id, name, args = {}]) => ({
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  })),
});

/** Two requests, a change of mind, and thanks that nobody answers. */
export const LIBRARY = [
  { role: 'system', content: 'Renew a loan at most twice.' },
  user('Renew loan 7.'),
  calling(['a', 'get_loan', { loan: 7 }]),
  result('a', '{"renewals":1}'),
  agent('It can be renewed until May. Go ahead?'),
  user('Yes.'),
  calling(['a', 'renew_loan', { loan: 7 }]),
  result('a', '{"due":"May"}'),
  agent('Renewed.'),
  user('Reserve the atlas. No, the almanac.'),
  calling(['b', 'reserve_book', { title: 'almanac' }]),
  result('b', 'Reserved as R-12'),
  agent('The almanac is reserved.'),
  user('Thanks!'),
];

export const jsonl = (...values) => `${values.map((value) => JSON.stringify(value)).join('\n')}\n`;

export function saved(content, name = 'log.jsonl') {
  const folder = mkdtempSync(join(tmpdir(), 'pinhold-log-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}
