/** Runs each tutorial from its own page. Only the model, the coding agent and Telegram are stand-ins. */

import { expect, test } from 'vitest';
import { fakeTelegram, message, TOKEN } from '../connectors/platforms/telegram.ts';
import { closing } from '../connectors/support.ts';
import { acpAgent, CLAIM } from '../runners/support.ts';
import { eventually } from '../support/process.ts';
import { call, card, commit, say, toolResults } from '../support/script.ts';
import { blocksOf, openReader } from './reader.ts';

const write = (path, content) => call('write_file', { path, content });

test('the coding tutorial catches an early "done", and ends in verified work', async () => {
  const fixed = "export const slug = (title) => title.toLowerCase().replaceAll(' ', '-');\n";
  const opencode = acpAgent([
    CLAIM,
    [
      ['ask', ['slug.mjs', fixed]],
      ['say', 'slug() now gives lower case.'],
    ],
  ]);
  const reader = await openReader(
    {
      writer: [
        card({ id: 'slug', text: 'slug() gives lower-case words joined by hyphens' }),
        card({ id: 'readme', text: 'README.md describes slug()' }),
      ],
      agent: [write('README.md', '`slug(title)` makes a slug.\n'), say('It is described.')],
    },
    { programs: { opencode: opencode.command } },
  );
  await reader.follow(await blocksOf('docs/tutorials/coding.md'));

  expect(await reader.read('slug.mjs')).toBe(fixed);
  expect(await reader.read('report.md')).toMatch(/Verified.*toLowerCase/s);
  expect(reader.model.counts()).toEqual({ writer: 2, agent: 2, verifier: 2 });
});

test('the embedding tutorial holds a refund across processes, and pays it once', async () => {
  const reader = await openReader({
    agent: [
      commit('refund', 'Refund order A7'),
      call('refund', { order: 'A7', dollars: 250 }),
      say('A manager has to approve this.'),
      say('I have refunded $250.'),
    ],
  });
  await reader.follow(await blocksOf('docs/tutorials/embed.md'));

  expect(await reader.read('refunds.log')).toBe('ann A7 250\n');
});

test('the assistant tutorial keeps a list and a reminder, and answers on Telegram', async () => {
  const telegram = await closing(fakeTelegram());
  const reader = await openReader(
    {
      agent: [
        commit('milk', 'Put milk on the shopping list'),
        write('shopping.md', '- milk\n'),
        say('Milk is on your shopping list.'),
        call('remind', { text: 'Stretch', when: '9am', repeat: 'every weekday' }),
        say('I will remind you every weekday at 9am.'),
        call('read_file', { path: 'shopping.md' }),
        (request) => say(toolResults(request).at(-1).content),
      ],
    },
    { env: { TELEGRAM_BOT_TOKEN: TOKEN } },
  );
  const toStandIn = (block) => ({
    ...block,
    body: block.body.replace(/type: "?telegram"?/, `$&\n    apiUrl: ${telegram.url}`),
  });
  const blocks = (await blocksOf('docs/tutorials/assistant.md')).map(toStandIn);
  expect(blocks.map(({ body }) => body).join()).toContain(telegram.url);
  await reader.follow(blocks);

  await telegram.push(message(1, 'What is on my shopping list?', { user: 123456789 }));
  await eventually(() => expect(telegram.shown().join()).toContain('- milk'));
});

test("the README's program gets its work verified", async () => {
  const reader = await openReader({
    agent: [commit('readme', 'Add a README'), write('README.md', '# Hello\n'), say('Added.')],
  });
  const program = (await blocksOf('README.md')).find(({ language }) => language === 'js');
  await reader.follow([
    { ...program, file: 'main.mjs' },
    { language: 'sh', body: 'node main.mjs | grep -x verified' },
  ]);

  expect(await reader.read('README.md')).toBe('# Hello\n');
});
