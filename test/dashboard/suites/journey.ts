import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { CARD, once, served, until, WAIT } from '../../api/served.ts';
import { base64, pdf, png } from '../../attachments/files.ts';
import { call, card, commit, gate, say, verdict } from '../../support/script.ts';
import {
  button,
  decide,
  link,
  open,
  panel,
  press,
  shows,
  soon,
  submit,
  tabTo,
} from '../browser.ts';
import { asker, stuck } from '../cast.ts';

describe('whole journeys', () => {
  test('a criterion is amended and another waived, and the old version can still be read', async () => {
    const {
      page,
      visit,
      host,
      say: ask,
    } = await open({
      agents: [{ id: 'default', allowance: { attempts: 1 } }],
      script: {
        agent: [commit(), say('Done!')],
        writer: card('a', 'b'),
        verifier: verdict({ a: 'pass', b: 'fail' }),
      },
    });
    await ask({ text: 'Do it' });
    const waiting = { agent: 'default', status: 'waiting' };
    await visit(
      `commitment?id=${await until(async () => (await host.listCommitments(waiting)).items[0].id)}`,
    );

    const criteria = panel(page, 'Criteria');
    await decide(button(page, 'Amend a criterion'), { 'New text': 'a is met', Reason: 'Clearer' });
    await shows(criteria, /changed "a holds" to "a is met".*Evidence for/s);
    await shows(panel(page, 'Next step'), 'allowance is spent');
    await decide(button(page, 'Raise limits'), { 'New deadline': 'in 2 hours', Reason: 'Hurry' });
    await shows(page.getByRole('status'), /brought forward.*used up its attempts/);
    await shows(panel(page, 'History'), 'Hurry');
    await decide(button(page, 'Waive a criterion'), { Criterion: { choose: 'b' }, Reason: 'Moot' });
    await shows(panel(page, 'Next step'), 'apart from what was waived (“b holds”)');

    const marks = () =>
      criteria.getByRole('img').evaluateAll((all) => all.map((one) => one.ariaLabel));
    expect(await marks()).toEqual(['Pass', 'Waived']);
    await button(criteria, 'Version 1').click();
    await shows(criteria, /no longer holds.*a holds/s);
    expect(await marks()).toEqual(['Pass', 'Fail']);
  });

  test('the chat shows images, PDFs and audiences, and keeps an unsent message until signing out', async () => {
    const { page, api, visit, say: send } = await open({});
    const attachments = [png(), pdf()].map((file) => ({ ...file, data: base64(file) }));
    await send({ conversation: 'dashboard:operator', from: 'operator', attachments });
    await visit('chat');

    const image = page.getByRole('img', { name: 'photo.png' });
    await soon(async () => expect(await image.evaluate((one) => one.width)).toBe(1));
    const saving = page.waitForEvent('download');
    await button(page, 'Save bill.pdf').click();
    expect(readFileSync(await (await saving).path())).toEqual(pdf().data);

    await send({ conversation: 'team', audience: ['operator'] });
    await shows(panel(page, 'Conversations'), /team\s+Open to ann and operator/);
    await shows(
      await submit(button(page, 'New conversation'), { Name: 'team' }),
      'already a conversation',
    );
    await page.keyboard.press('Escape');

    const message = page.getByRole('textbox', { name: 'Message' });
    await message.fill('Half a thought');
    await page.getByRole('link', { name: /^team/ }).click();
    await shows(panel(page, 'team'), 'Open to ann and operator');
    expect(await message.inputValue()).toBe('');
    await page.goBack();
    await page.reload();
    expect(await message.inputValue()).toBe('Half a thought');

    await button(page, 'Sign out').click();
    await page.getByLabel('Token').fill(api.signInUrl);
    await page.keyboard.press('Enter');
    await link(page, 'Chat').click();
    expect(await message.inputValue()).toBe('');
  });

  test('by keyboard alone, work is asked for, fails, escalates, is resumed, completes and is stepped back through', async () => {
    const firstVerdict = gate(verdict('fail'));
    const { page, api } = await open({
      agents: [{ id: 'default', nudge: { firstDelaySeconds: 0, escalateAfter: 2 } }],
      script: {
        agent: [commit('notes', 'Write the notes'), say('Done!')],
        verifier: [firstVerdict, verdict('fail'), verdict('pass')],
      },
    });
    const { keyboard } = page;
    // As the printed link is opened in a new tab.
    await page.goto(new URL(`?new${new URL(api.signInUrl).hash}`, page.url()).href);
    await shows(panel(page, 'Needs you'), 'Nothing needs you');
    expect(page.url()).not.toContain('token');

    await press(link(page, 'Chat'));
    await tabTo(page.getByRole('textbox', { name: 'Message' }));
    await keyboard.type('Please write the notes\n');
    await shows(page.getByRole('log'), /Please write the notes.*Done!.*Not verified yet/s);
    await shows(panel(page, 'Pins'), /Commitment.*\n- a holds/s);

    firstVerdict.open();
    await shows(panel(page, 'Pins'), 'a was seen to fail');
    await shows(page.getByRole('log'), 'has stopped unverified');

    await press(link(page, 'Overview'));
    await shows(panel(page, 'Needs you'), /Escalated.*Write the notes/s);
    await shows(panel(page, 'Early “done” claims'), 'Caught 2');
    await shows(panel(page, 'Spend by role'), /Writer 1.*Verifier 2/s);
    await press(link(panel(page, 'Needs you'), 'Write the notes'));

    await press(button(page, 'Resume'));
    await page.getByRole('dialog').waitFor();
    await keyboard.type('Look in the drafts\n');
    await shows(panel(page, 'Next step'), 'it is verified');
    await shows(panel(page, 'History'), 'Resumed by operator: Look in the drafts');
    await shows(panel(page, 'Allowance'), '3 of 12');
    await shows(panel(page, 'Sub-agents'), /Writer.*Verifier/s);
    expect(await panel(page, 'Next step').getByRole('button').count()).toBe(0);

    const marks = panel(page, 'Criteria').getByRole('img');
    expect(await marks.evaluateAll((all) => all.map((mark) => mark.ariaLabel))).toEqual([
      'Fail',
      'Fail',
      'Pass',
    ]);
    await press(button(page, 'Attempt 1'), 'Space');
    await shows(panel(page, 'Criteria'), /Evidence for attempt 1.*a was seen to fail/s);

    await press(link(page, 'Statechart'));
    const move = page.getByRole('status', { name: 'Move' });
    await shows(move, 'Completed');
    await page.getByRole('region', { name: 'Chart', exact: true }).waitFor();
    await tabTo(page.getByRole('slider', { name: 'Step' }));
    const moves = [];
    for (let step = Number(await page.getByRole('slider').inputValue()); step > 0; step--) {
      await keyboard.press('ArrowLeft');
      await shows(move, new RegExp(`^${step} of`));
      moves.push(await move.innerText());
    }
    expect(moves.join(' ')).toMatch(/verifying.*resumed.*escalated.*drafting/is);
  });

  test('markup from people and models stays text wherever it is shown', async () => {
    const markup = '<img src=x onerror="document.title=1"><b id="made">bold</b>';
    const { page, host, visit } = await open({
      script: {
        agent: [
          commit('job', markup),
          call('wait_on', { key: 'job', reason: 'human_input', question: markup }),
          say(markup),
        ],
        writer: card({ id: 'a', text: markup }),
      },
    });
    const agent = 'default';
    await host.sendMessage({ agent, id: 'm', conversation: markup, from: markup, text: markup });
    await host.recordObligation({ agent, statement: markup });
    const id = await until(async () => (await host.listNeeds({})).items[0].id);

    const chat = `chat?${new URLSearchParams({ conversation: markup })}`;
    for (const path of ['', 'commitments', `commitment?id=${id}`, chat, 'obligations']) {
      await visit(path);
      await shows(page.getByRole('main'), markup);
      await page.getByRole('progressbar').first().waitFor({ state: 'detached' });
      expect(await page.locator('#made, main img').count()).toBe(0);
    }
  });

  test('a decision on work that has moved on explains itself, changes nothing and keeps the text', async () => {
    const { page, host, visit, commitment } = await open({ agents: [stuck('default')] });
    const { id, version } = await commitment('escalated');
    await visit(`commitment?id=${id}`);

    await button(page, 'Cancel work').click();
    const dialog = page.getByRole('dialog');
    await dialog.getByLabel('Reason').fill('No longer wanted');
    await host.raiseCommitment({
      id,
      version,
      by: 'ann',
      reason: 'More',
      allowance: { attempts: 20 },
    });
    await shows(panel(page, 'Allowance'), 'of 20');
    await button(dialog, 'Cancel work').click();
    await shows(
      dialog,
      /changed while you were deciding\s+Its status is now escalated\. Nothing changed/s,
    );
    expect((await host.getCommitment({ id })).closedAt).toBeNull();

    await button(dialog, 'Look again').click();
    await decide(button(page, 'Cancel work'), {});
    await shows(panel(page, 'Next step'), 'closed by operator (No longer wanted)');
  });

  test('a read-only token sees the work and is offered no way to change it', async () => {
    const { page, host, visit, named, commitment } = await open({ agents: [asker('default')] });
    const { id, conversation } = await commitment('waiting');
    await visit('agents');
    await button(page, 'Sign out').click();

    await page.getByLabel('Token').fill('wrong');
    await page.keyboard.press('Enter');
    await shows(page.getByRole('alert'), 'does not accept');
    await page
      .getByLabel('Token')
      .fill(` ${(await named({ name: 'viewer', readOnly: true })).token} `);
    await page.keyboard.press('Enter');
    await shows(page.getByRole('banner'), 'Read-only');

    for (const [path, text] of [
      ['', 'Which?'],
      ['commitments', 'must answer'],
      [`commitment?id=${id}`, 'Next step'],
      [`chat?conversation=${conversation}`, 'This token is read-only'],
      ['obligations', 'Nothing is owed'],
      ['sources', 'No sources'],
      ['agents', 'Serving'],
      ['agent?id=default', 'Behaviour'],
      ['audit', 'Token created'],
    ]) {
      await visit(path);
      await shows(page.getByRole('main'), text);
      expect(
        await page
          .locator('main :is(button:not([popovertarget]), textarea, [type=checkbox])')
          .count(),
        path,
      ).toBe(0);
    }

    await host.createAgent({ id: 'visitor', settings: { outside: {} } });
    const signInTo = async (agent) => {
      await button(page, 'Sign out').click();
      await page.getByLabel('Token').fill((await named({ name: agent, agent })).token);
      await page.keyboard.press('Enter');
    };
    await visit('commitments?agent=visitor');
    await signInTo('visitor');
    await shows(page.getByRole('main'), 'works only at /mcp');
    await signInTo('default');
    await shows(page.getByRole('table'), 'must answer');
  });

  test('it says when the host has gone, keeps what it had, and catches up when the host is back', async () => {
    const script = { agent: once(WAIT) };
    const { page, api, data, dashboard, visit, stop, commitment } = await open({ script });
    await commitment('waiting');
    await visit('commitments');
    await shows(page.getByRole('table'), 'Hello');

    await stop();
    await shows(page.getByRole('alert'), 'The host is not answering');
    await shows(page.getByRole('table'), 'Hello');
    await link(page, 'Sources').click();
    await shows(page.getByRole('main'), 'This could not be loaded');
    await link(page, 'Commitments').click();

    const again = await served({ script, data, dashboard, port: Number(new URL(api.url).port) });
    await again.say({ text: 'After the restart', card: CARD });
    await shows(page.getByRole('table'), 'After the restart');
    await shows(page.getByRole('banner'), 'Live');
  });

  test('it shows that it is loading, and says so when a page or a commitment does not exist', async () => {
    const { page, visit } = await open();
    const held = gate(undefined);
    await page.route('**/api/commitments/c_none?*', async (route) => {
      await held();
      await route.continue();
    });
    await visit('commitment?id=c_none');
    await page.getByRole('progressbar', { name: 'Loading' }).first().waitFor();
    held.open();
    await shows(page.getByRole('main'), /Not found.*no commitment "c_none"/s);
    await visit('nowhere');
    await shows(page.getByRole('main'), 'no such page');
  });

  test('no page is wider than a phone, however long its words', async () => {
    const { page, host, visit, say } = await open({ agents: [stuck('default')] });
    const long = 'W'.repeat(200);
    await page.setViewportSize({ width: 360, height: 740 });
    await say({
      text: long,
      from: long,
      conversation: long,
      card: { criteria: [{ id: 'a', text: long }] },
    });
    const owed = await host.recordObligation({ agent: 'default', statement: long });
    const id = await until(async () => (await host.listNeeds({})).items[0].id);

    const details = [`commitment?id=${id}`, `obligation?agent=default&id=${owed.id}`];
    for (const path of [
      '',
      'commitments',
      `chat?conversation=${long}`,
      'obligations',
      ...details,
    ]) {
      await visit(path);
      await shows(page.getByRole('main'), 'WWWW');
      await page.getByRole('progressbar').first().waitFor({ state: 'detached' });
      expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(360);
    }
  });
});
