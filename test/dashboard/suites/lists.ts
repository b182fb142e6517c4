import { describe, expect, test } from 'vitest';
import { button, decide, link, open, panel, press, shows, soon, submit } from '../browser.ts';
import { fill, filling } from '../filled.ts';
import { walk } from '../walk.ts';

describe('a well-filled host', () => {
  // One test, as filling the host takes longer than most of what is asked of it.
  test('is in plain words throughout, has lists that span agents, and decides in bulk', async () => {
    const site = await open(filling());
    const { page, host, visit } = site;
    await fill(site);

    const { faults, text, dialogs } = await walk(
      site,
      'obligations?show=all',
      'chat?agent=asker&conversation=digest',
    );
    expect(faults).toEqual([]);
    expect(dialogs).toBeGreaterThan(20);
    for (const sentence of [
      'An approver must approve or deny the call to “refund”.',
      'For an answer',
      'The result of this write is unknown: The line went dead.',
      'It will not be done',
      'Owed by the agent to the operator',
      'It wakes at Mar 2, 2099',
      '“Water the plants” closed as completed',
    ])
      expect(text).toContain(sentence);

    const [scheduled] = (await host.searchCommitments({ search: 'Water' })).items;
    await visit(`commitment?id=${scheduled.id}`);
    await shows(panel(page, 'Request'), /It is due \w+day \w{3} \d+, \d{4} at/);

    await visit('');
    const titles = (expected) =>
      soon(async () => expect(await page.locator('td.main > a').allInnerTexts()).toEqual(expected));
    const search = page.getByLabel('Search');

    await search.fill('chairs');
    await shows(panel(page, 'Needs you'), /1 waiting.*Order new chairs/s);
    for (const [path, words, found] of [
      ['obligations', 'ANN', ['Pay the rent']],
      ['obligations?show=all', 'bob', ['Write to Bob', 'Call Bob']],
      ['sources', 'nothing', []],
      ['agents', 'er', ['asker', 'poster', 'refunder', 'sleeper']],
      ['audit', 'april', ['Report on April']],
      ['actors', 'post', ['Post the contract', 'Design the poster']],
      ['commitments', 'post', ['Post the contract', 'Design the poster']],
    ]) {
      await visit(path);
      await page.locator('td.main').first().waitFor();
      await search.fill(words);
      await titles(found);
    }
    await page.getByLabel('Agent').selectOption('poster');
    await titles(['Post the contract']);

    await visit('obligations');
    await decide(button(page, 'Record an obligation'), {
      Agent: { choose: 'asker' },
      'What is owed': 'Count the chairs',
    });
    expect((await host.searchDue({ search: 'Count' })).items).toMatchObject([{ agent: 'asker' }]);

    await link(page, 'Commitments').click();
    await page.getByLabel('Agent').selectOption('');
    await press(page.getByTitle('Explain: Commitment'));
    await shows(page.getByRole('note'), 'Work that an agent has taken on');
    await page.keyboard.press('Escape');
    await page.getByRole('note').waitFor({ state: 'hidden' });

    const work = async (search) => (await host.searchCommitments({ search })).items[0];
    for (const title of ['Balance the books', 'Report on March', 'Order new chairs'])
      await page.getByLabel(`Select ${title}`).check();
    const dialog = await submit(button(page, 'Raise limits'));
    await shows(dialog, /Used up by 1 commitment.*Give an amount/s);
    await dialog.getByLabel('Extra attempts').fill('5');
    await page.keyboard.press('Enter');
    await shows(page.getByRole('status'), 'Changed 3 of 3 commitments. Still stopped: 1.');
    expect((await work('books')).allowance.limit.attempts).toBe(6);
    expect((await work('March')).allowance.limit.attempts).toBe(17);

    await visit('agents');
    await visit('commitments');
    for (const title of ['Report on March', 'Renew the domain', 'Order new chairs'])
      await page.getByLabel(`Select ${title}`).check();
    await decide(button(page, 'Resume'), { Reason: 'Try again' });
    await shows(page.getByRole('status'), 'Resumed 2 of 2');
    const { items } = await host.listAudit({ action: 'commitment.resumed' });
    expect(items.map(({ title }) => title).sort()).toEqual(['Renew the domain', 'Report on March']);
  }, 120_000);
});
