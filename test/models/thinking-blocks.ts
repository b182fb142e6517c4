/**
 * How Anthropic binds a thinking block to what came before it: the system prompt, the tools, the
 * earlier messages and the previous thinking block. Cache marks may move, and the oldest thinking
 * blocks may be left out.
 */

import { createHash } from 'node:crypto';

const digest = (value) =>
  createHash('sha256')
    .update(
      JSON.stringify(value ?? [], (key, item) => (key === 'cache_control' ? undefined : item)),
    )
    .digest('hex');

/** Every block of every message in order, with its role and its path as errors name it. */
export const blocksIn = ({ messages }) =>
  messages.flatMap(({ role, content }, at) =>
    content.map((block, index) => ({ role, block, path: `messages.${at}.content.${index}` })),
  );

const prefixOf = ({ system, tools }, before) => ({
  system: digest(system),
  tools: digest(tools),
  messages: digest(
    before.filter(({ block }) => block.type !== 'thinking').map(({ role, block }) => [role, block]),
  ),
});

function mismatch(thought, prefix, previous) {
  const changed = Object.keys(prefix).find((part) => prefix[part] !== thought.prefix[part]);
  if (changed) return `The \`${changed}\` differ from those this block was created with.`;
  if (previous && previous !== thought.previous)
    return 'The `thinking` block that preceded this one when it was created is missing from this request.';
}

/** A request's thinking blocks. One that is `forged` or `unbound` has a `problem`, as have all after an unbound one. */
export function thinkingIn(body, issued) {
  const blocks = blocksIn(body);
  const found = [];
  for (const [index, { block, path }] of blocks.entries()) {
    if (block.type !== 'thinking') continue;

    const prefix = prefixOf(body, blocks.slice(0, index));
    const last = found.at(-1);
    const mismatches = issued.thoughts
      .filter(({ text, signature }) => text === block.thinking && signature === block.signature)
      .map((thought) => last?.why ?? mismatch(thought, prefix, last?.block.signature));

    if (mismatches.length === 0) found.push({ block, path, problem: 'forged' });
    else if (mismatches.includes(undefined)) found.push({ block, path });
    else found.push({ block, path, problem: 'unbound', why: mismatches[0] });
  }
  return found;
}

/** What the thinking block of a reply to this request is bound to. */
export const bindingOf = (body, issued) => ({
  prefix: prefixOf(body, blocksIn(body)),
  previous: thinkingIn(body, issued).findLast(({ problem }) => !problem)?.block.signature,
});
