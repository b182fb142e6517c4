import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../../../host/adapters/tools/port.ts';
import { until } from '../../api/served.ts';
import { png } from '../../attachments/files.ts';
import { acpAgent, SOLVED, scratch } from '../../runners/support.ts';
import { call, gate, objecting, say, scripted, verdict } from '../../support/script.ts';
import { button, decide, link, open, panel, shows, soon, submit } from '../browser.ts';

const agent = 'default';
const Reason = 'For the test';

const REPLY = `## Plan

| Step | Cost |
| --- | ---: |
| Edit \`main.py\`, then README.md | 4 &amp; 5 |

3. See [the notes](https://example.com/notes) and [this](javascript:alert(1))
   - ![a chart](https://example.com/chart.png)

<img src=x onerror="document.title=1"><script>document.title=2</script>

\`\`\`html
<b>kept</b>
\`\`\``;

/** What a screen reader says after a field's label: its problem first, and then its hint. */
function problemAt(dialog, label, text) {
  const field = dialog.getByLabel(label, { exact: true });
  const described = (one) =>
    one.ariaInvalid === 'true' && one.ariaDescribedByElements[0].textContent;
  return soon(async () => expect(await field.evaluate(described)).toMatch(text));
}

describe('forms and chat', () => {
  test('the chat takes a file, streams the reply, shows its Markdown inertly and sets a reminder', async () => {
    const rest = gate(say(`On it, **now**.\n\n${REPLY}`));
    const streaming = (request, { onText }) => {
      for (const piece of ['On it, ', '**now**.']) onText(piece);
      return rest(request);
    };
    const { page, host, visit } = await open({ script: { agent: streaming } });
    const listening = page.waitForResponse(/events\?text=./);
    await visit('chat');
    await listening;

    const chooser = page.locator('[type=file]');
    await chooser.setInputFiles({ name: 'a.zip', mimeType: 'application/zip', buffer: png().data });
    await problemAt(page, 'Message', '"a.zip" is not a PNG');
    await chooser.setInputFiles({ name: 'photo.png', mimeType: 'image/png', buffer: png().data });
    await page.getByLabel('Message', { exact: true }).fill('Plan __this__');
    await button(page, 'Send').click();

    const log = page.getByRole('log');
    await shows(log, /Plan __this__.*Save photo.png.*Not final\s+On it, now\./s);
    rest.open();
    await shows(log.getByRole('table'), /Edit main.py, then README.md\s+4 & 5/);
    await log.getByText('is working').waitFor({ state: 'detached' });
    expect((await log.innerText()).match(/On it/g)).toHaveLength(1);
    await shows(log, /\(javascript:alert\(1\)\).*<img src=x.*<script>.*<b>kept<\/b>/s);
    expect(await log.locator('img, script, b').count()).toBe(0);
    expect(
      await log.getByRole('link').evaluateAll((all) => all.map((one) => [one.text, one.href])),
    ).toEqual([
      ['the notes', 'https://example.com/notes'],
      ['Image: a chart', 'https://example.com/chart.png'],
    ]);

    await decide(button(page, 'Set a reminder'), {
      Text: 'Stand up',
      When: '2099-03-02 09:00',
      Repeats: { choose: 'Weekly' },
      'Every how many weeks?': '2',
      Thu: true,
      Mon: true,
      Ends: { choose: 'On a date' },
      'Last day': '2099-06-01',
    });
    await shows(
      panel(page, 'Reminders'),
      /Stand up.*Every 2 weeks on Monday and Thursday at 9\sAM until June 1, 2099/s,
    );
    const rrule = 'FREQ=WEEKLY;INTERVAL=2;UNTIL=20990601;BYDAY=MO,TH';
    expect((await host.listDue({ agent })).items).toMatchObject([{ rrule, reminder: true }]);

    await link(page, 'Stand up').click();
    const dialog = await submit(button(page, 'Supersede'), { 'What is owed': 'Sit down', Reason });
    await problemAt(dialog, 'End every later occurrence too', 'Tick this');
    await dialog.getByLabel('End every later').check();
    await button(dialog, 'Supersede').click();
    await shows(page.getByRole('heading', { level: 1 }), 'Sit down');
    expect((await host.listDue({ agent })).items).toMatchObject([{ rrule, reminder: true }]);
  });

  test('every problem stands at its own field, in plain words, until that field is changed', async () => {
    const { page, visit } = await open();
    await visit('agent?id=default');
    const dialog = await submit(button(panel(page, 'Each commitment'), 'Edit'), {
      Attempts: '0',
      'Model calls': '2.5',
      Reason: '  ',
    });
    await problemAt(dialog, 'Reason', 'Fill this in.');
    await page.keyboard.type('Less\n');
    await problemAt(dialog, 'Attempts', /^Must be at least 1\.$/);
    await problemAt(dialog, 'Model calls', /^Must be a whole number\.$/);
    await page.keyboard.type('1');
    await soon(async () => expect(await dialog.getByRole('alert').count()).toBe(1));
    await page.keyboard.press('Escape');

    await submit(button(page, 'Change any setting'), {
      'Settings as JSON': '{"helpers": {"fanout": 4}}',
      Reason,
    });
    await problemAt(dialog, 'Settings as JSON', /^“fanout” in “helpers”.*fanOut/);

    await visit('obligations');
    await submit(button(page, 'Record an obligation'), {
      'What is owed': 'The report',
      Due: '2099-03-02',
      Repeats: { choose: 'Monthly' },
    });
    await problemAt(dialog, 'Due', /^A duty needs a time of day/);
    await dialog.getByLabel('Due', { exact: true }).fill('2099-03-02 09:00');
    await dialog.getByLabel('Ends').selectOption('until');
    await dialog.getByLabel('Last day').fill('2099-01-01');
    await button(dialog, 'Record').click();
    await problemAt(dialog, 'Repeats', /comes before its last day\.$/);
  });

  test("a coding agent's work shows who did it, what it asked and reported, and what was objected to", async () => {
    const peer = acpAgent([
      [
        ['claim', 'npm test'],
        ['ask', SOLVED],
        ['say', 'The tests **pass**.'],
      ],
      [
        ['claim', 'npm run lint'],
        ['say', 'It is 42.'],
      ],
    ]);
    const refund = defineTool({
      name: 'refund',
      description: 'Refunds an order',
      effect: 'write',
      needsReview: true,
      input: z.object({}),
      run: () => 'Sent',
    });
    const objection = objecting({ kind: 'false_claim', text: 'No test was run' });
    const {
      page,
      host,
      visit,
      say: send,
    } = await open({
      script: { verifier: [objection, verdict('pass')] },
      agents: [
        {
          id: agent,
          workspace: scratch(),
          runner: { acp: peer.argv, allow: ['read'] },
          nudge: { firstDelaySeconds: 0 },
        },
        {
          id: 'refunder',
          tools: [refund],
          model: scripted({
            agent: [call('refund'), say('No')],
            verifier: [objection, verdict('pass')],
          }),
        },
      ],
    });
    await visit('agent?id=default');
    await shows(panel(page, 'Runner'), /A coding agent \(node\).*Read/s);

    const attachments = [{ ...png(), data: png().data.toString('base64') }];
    await send({ card: { criteria: [{ id: 'a', text: 'It is 42' }] }, attachments });
    await visit('');
    await link(panel(page, 'Needs you'), 'Permission to edit: answer.txt').click();
    await shows(panel(page, 'Next step'), 'Permission to edit: answer.txt');
    await shows(panel(page, 'Request'), 'Save photo.png');
    const reported = panel(page, 'What the coding agent says it did');
    await shows(reported, 'npm test');
    const { holdup } = await host.getConversation({ agent, conversation: 'main' });
    expect(holdup).toMatch('waiting for an approver');

    await decide(button(page, 'Approve'));
    await shows(panel(page, 'Next step'), 'it is verified');
    await shows(reported, /^(?!.*npm test).*npm run lint/s);
    await button(reported, 'Next').click();
    await shows(reported, /answer.txt\s+Completed.*npm test/s);
    await button(page, 'Attempt 1').click();
    await shows(panel(page, 'Criteria'), /No objection.*✕\s+✓.*False claim.*No test was run/s);

    await send({ card: { criteria: [{ id: 'a', text: 'It is refunded' }] } }, 'refunder');
    const refunding = async () => (await host.listCommitments({ agent: 'refunder' })).items[0].id;
    await visit(`commitment?id=${await until(refunding)}`);
    await panel(page, 'Tool calls').getByText('Objection').click();
    await shows(panel(page, 'Tool calls'), 'did not let it run: No test was run');
  });
});
