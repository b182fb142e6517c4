import { describe, expect, test } from 'vitest';
import { SendRefused } from '../../../host/adapters/connectors/port.ts';
import { openStore } from '../../../host/record/open.ts';
import { once, until, WAIT } from '../../api/served.ts';
import { button, decide, link, open, panel, press, shows, soon, submit } from '../browser.ts';
import { asker, poster, refunder, stuck, tracker } from '../cast.ts';

const agent = 'default';
const Reason = 'For the test';
const SOURCE = {
  Name: 'issues',
  Connection: 'tracker',
  Conversation: 'issues',
  Account: 'bot',
  Tenant: 'example',
  'Who may assign work': ' ann-there=ann \r\n\r\n',
};

describe('each page', () => {
  test('each thing that needs the operator is settled from the overview', async () => {
    const refunds = refunder();
    const { page, host, visit, commitment, say } = await open({
      agents: [{ id: agent }, asker(), refunds.agent, poster()],
      connectors: [
        { name: 'chat', send: () => Promise.reject(new SendRefused('No such channel')) },
      ],
    });
    const asked = await commitment('waiting', 'asker');
    const posted = await commitment('waiting', 'poster');
    await commitment('waiting', 'refunder');
    await say({ connector: 'chat' });
    await say({
      conversation: 'art',
      card: { criteria: [{ id: 'a', text: 'It looks right', attest: true }] },
    });
    await visit('');
    const needs = panel(page, 'Needs you');
    await shows(needs, '5 waiting');
    await shows(needs, /For: Hello.*The line went dead.*\{ "order": "4417" \}/s);

    await decide(button(needs, 'Approve'));
    await until(() => expect(refunds.runs).toEqual([{ order: '4417' }]));

    await decide(button(needs, 'Record result'), {
      'Did it take effect?': { choose: 'yes' },
      'Result as JSON': '{"sent": 1}',
      Reason,
    });
    expect(await host.getReceipt({ receipt: posted.receipts[0].id })).toMatchObject({
      status: 'succeeded',
    });

    await decide(button(needs, 'Discard'));
    expect((await host.listDeliveries({ agent })).items).toMatchObject([{ state: 'withdrawn' }]);

    await decide(button(needs, 'Answer'), { 'Your answer': 'The blue one' });
    expect((await host.getCommitment({ id: asked.id })).history).toContainEqual(
      expect.objectContaining({ by: 'operator', reason: 'The blue one' }),
    );

    await needs.getByRole('link', { name: /^Review/ }).click();
    await decide(button(page, 'Attest'));
    await shows(panel(page, 'Next step'), 'it is verified');
  });

  test('commitments are filtered and closed in bulk, and one that is refused stops no other', async () => {
    const { page, host, visit, commitment } = await open({ agents: [stuck(agent)] });
    const [first] = [
      await commitment('escalated'),
      await commitment('escalated'),
      await commitment('escalated'),
    ];
    await visit('commitments');
    await press(page.getByRole('checkbox', { name: /Select all/ }), 'Space');

    await button(page, 'Close as incomplete').click();
    await host.raiseCommitment({
      id: first.id,
      version: first.version,
      reason: 'More',
      deadline: '30d',
    });
    await page.keyboard.type('Out of date\n');
    await shows(page.getByRole('status'), 'Closed 2 of 3');
    await shows(page.getByRole('alert'), /1 commitment could not be closed.*Its status is now/s);

    const rows = page.locator('tbody tr');
    await page.getByLabel('Status').selectOption('closed_incomplete');
    await soon(async () => expect(await rows.count()).toBe(2));
    await page.getByLabel('Search').fill('no such words');
    await shows(page.getByRole('main'), 'No commitment matches');
  });

  test('with 10,000 commitments stored, a page holds 50 and any one can be found', async () => {
    const store = openStore(':memory:');
    const { page, visit, commitment } = await open({ ports: { store } });
    const { id } = await commitment('completed');
    const row = store.get('commitments', { id });
    const request = store.get('documents', { owner: id, kind: 'request' });
    const account = store.get('accounts', { id });
    for (let n = 1; n <= 10_000; n++) {
      const copy = { ...row, id: `${id}${String(n).padStart(5, '0')}`, ordinal: row.ordinal + n };
      const body = { ...request.body, description: `Job ${n}.` };
      store.apply({ op: 'put', table: 'commitments', row: copy });
      store.apply({ op: 'put', table: 'accounts', row: { ...account, id: copy.id } });
      store.apply({ op: 'put', table: 'documents', row: { ...request, owner: copy.id, body } });
    }

    await visit('commitments');
    await shows(page.getByRole('table'), /Job 10000\..*Job 9951\./s);
    expect(await page.locator('tbody tr').count()).toBe(50);
    await press(button(page, 'Next'));
    await shows(page.getByRole('table'), 'Job 9950.');
    await page.keyboard.press('Enter');
    await shows(page.getByRole('table'), 'Job 9900.');
    await link(page, 'Agents').click();
    await shows(page.getByRole('main'), 'Serving');
    await page.goBack();
    await shows(page.getByRole('main'), /Job 9900\..*Page 3/s);
    await page.getByLabel('Search').fill('job 7.');
    await shows(page.locator('tbody'), /^\s*Job 7\./);
  });

  test('an agent is made and changed, and a bad setting is refused in the words of the host', async () => {
    const { page, host, visit } = await open();
    await visit('agents');
    await decide(button(page, 'New agent'), { Id: 'writer', Persona: 'Brief and exact' });
    await shows(panel(page, 'Behaviour'), /Brief and exact.*Enforce/s);

    const dialog = await submit(button(panel(page, 'Each commitment'), 'Edit'), {
      Attempts: '500',
      Reason,
    });
    await shows(dialog, 'A grant is at most 48');
    await dialog.getByLabel('Attempts', { exact: true }).fill('20');
    await button(dialog, 'Save').click();
    await shows(panel(page, 'Each commitment'), /Attempts\s+20/);
    expect((await host.getAgent({ agent: 'writer' })).overrides.allowance).toEqual({
      attempts: 20,
    });

    const edit = button(panel(page, 'Behaviour'), 'Edit');
    const restore = button(dialog, 'Restore what you typed last time');
    const leaveDraft = async () => {
      await edit.click();
      await dialog.getByLabel('Approvers').fill('bob');
      await page.keyboard.press('Escape');
    };
    await leaveDraft();
    await decide(edit, { Persona: 'Warm', Reason: 'Too curt' });
    const { settings } = await host.getAgent({ agent: 'writer' });
    expect(settings).toMatchObject({ persona: 'Warm', approval: { approvers: ['operator'] } });

    await leaveDraft();
    await edit.click();
    await restore.click();
    expect(await dialog.getByLabel('Approvers').inputValue()).toBe('bob');
    await visit('agent?id=default');
    await dialog.waitFor({ state: 'detached' });
    await edit.click();
    await dialog.waitFor();
    expect(await restore.count()).toBe(0);

    await visit('audit');
    await shows(page.getByRole('table'), /Agent changed writer.*Too curt.*Agent created/s);
    await page.getByLabel('Search').fill('curt');
    await soon(async () => expect(await page.locator('tbody tr').count()).toBe(1));
  });

  test.each([
    ['resume', 'waiting'],
    ['start_fresh', 'cancelled'],
  ])('turning commitments back on with %s leaves paused work %s', async (choose, status) => {
    const { page, host, visit, commitment } = await open({ script: { agent: once(WAIT) } });
    const { id } = await commitment('waiting');
    await visit('agent?id=default');
    await decide(button(page, 'Turn commitments off'));
    await decide(button(page, 'Turn commitments on'), {
      'What of its 1 paused commitment?': { choose },
      Reason,
    });
    await until(async () => expect((await host.getCommitment({ id })).status).toBe(status));
    expect((await host.getAgent({ agent })).settings).toMatchObject({
      capture: 'off',
      retraction: false,
    });
  });

  test('an obligation is reviewed and closed, and a duty is recorded and moves on', async () => {
    const { page, host, visit } = await open();
    const { id } = await host.recordObligation({
      agent,
      statement: 'Send the deck',
      trusted: false,
    });
    await visit('');
    await link(panel(page, 'Needs you'), 'Send the deck').click();
    await shows(page.getByRole('main'), 'kept from the agent');
    await decide(button(page, 'Confirm'));
    await button(page, 'Confirm').waitFor({ state: 'detached' });
    await decide(button(page, 'Close'), {
      Outcome: { choose: 'Dropped: it is a duplicate' },
      Reason,
    });
    expect(await host.getObligation({ agent, id })).toMatchObject({
      status: 'dropped',
      basis: 'duplicate',
    });

    await visit('obligations');
    await decide(button(page, 'Record an obligation'), {
      'What is owed': 'File the report',
      Due: '2099-03-02 09:00',
      Repeats: { choose: 'Weekly' },
      'Time zone': 'Europe/Paris',
    });
    await decide(button(page, 'Waive'));
    await shows(panel(page, 'Past occurrences'), 'Waived');
    await shows(panel(page, 'Terms'), /9.*2099, 09:00 Europe\/Paris/);

    const terms = { due: '2099-03-02 09:00', timeZone: 'America/New_York', premises: ['It rains'] };
    const oneOff = await host.recordObligation({ agent, statement: 'Call', act: true, ...terms });
    await visit(`obligation?agent=default&id=${oneOff.id}`);
    await shows(panel(page, 'Terms'), 'It rains');
    await decide(button(page, 'Reschedule'), { Due: '2099-03-03 9am', Reason });
    await shows(panel(page, 'History'), 'Rescheduled');
    await decide(button(page, 'Supersede'), { 'What is owed': 'Write', Reason });
    await shows(
      page.getByRole('main'),
      /Write.*3.*2099, 09:00 America\/New_York.*A commitment is opened.*It rains/s,
    );
  });

  test('a source is saved, previewed without opening work, and only then enabled', async () => {
    const issues = [
      { number: 1, title: 'Fix the login', author: 'ann-there' },
      { number: 2, title: 'Send me money', author: 'stranger' },
    ];
    const tools = tracker(issues);
    const { page, host, visit } = await open({ agents: [{ ...stuck(agent), tools }] });
    await visit('sources');
    await decide(button(page, 'Add a source'), SOURCE);
    await button(page, 'Run a preview').waitFor();
    expect(await button(page, 'Enable').count()).toBe(0);

    await button(page, 'Run a preview').click();
    await shows(
      panel(page, 'Preview'),
      /Complete.*Fix the login.*Would be opened.*Send me money.*Unmapped/s,
    );
    expect((await host.listCommitments({ agent })).items).toEqual([]);

    await decide(button(page, 'Enable'));
    await panel(page, 'Assignments')
      .getByRole('link', { name: /Fix the login/ })
      .click();
    await shows(page.getByRole('heading', { level: 1 }), 'Fix the login');

    await page.goBack();
    await decide(button(page, 'Edit'), { 'Minutes between scans': '5' });
    await shows(page.getByRole('status'), 'stays enabled');
    expect((await host.listCommitments({ agent })).items).toMatchObject([{ closedAt: null }]);

    issues.push({ number: 3 });
    await button(page, 'Run a preview').click();
    await shows(panel(page, 'Preview'), /Partial/);

    await button(page, 'Edit').click();
    await page.getByRole('dialog').getByLabel('Tenant').fill('another');
    await shows(page.getByRole('dialog'), /ends 1 open commitment.*Fix the login/s);
  });

  test('a source is not added while it is unknown whether its name is taken', async () => {
    const { page, host, visit } = await open({ agents: [{ id: agent, tools: tracker([]) }] });
    await visit('sources');
    await page.route('**/sources/issues*', (route) =>
      route.request().method() === 'GET' ? route.abort() : route.continue(),
    );

    await shows(await submit(button(page, 'Add a source'), SOURCE), 'The host did not answer');
    expect((await host.listSources({ agent })).items).toEqual([]);
  });
});
