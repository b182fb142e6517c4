import { describe, expect, test } from 'vitest';
import { recorded } from '../../../src/sim/replay.ts';
import { call, say } from '../../support/script.ts';
import { button, link, open, press, shows, soon, tabTo } from '../browser.ts';

const regionOf = (path) => path.split('.', 2).join('.');

/** Exactly these are lit, in the regions that they name. */
const lit = (page, ...paths) =>
  soon(async () => {
    const all = await page
      .locator('.canvas .leaf.active')
      .evaluateAll((all) => all.map(({ dataset }) => dataset.state));
    expect(all.filter((path) => paths.map(regionOf).includes(regionOf(path)))).toEqual(paths);
  });
const working = ['active.work.in_progress.working', 'active.clock.on_time'];

describe('the statechart view', () => {
  test('lights the active states, follows the actor, and steps back by keyboard', async () => {
    const wait = call('wait_on', { key: 'job', reason: 'external', signal: 'go' });
    const site = await open({ script: { agent: [wait, say('Later.')] } });
    const { page, host } = site;
    await site.commitment('waiting');

    await site.visit('agents');
    await press(link(page, 'Charts'));
    await press(link(page, 'Hello'));
    await lit(
      page,
      'active.card.pinned',
      'active.work.waiting.external.listening',
      'active.clock.on_time',
      'active.attempt.settled',
      'active.verification.idle',
      'active.calls.none',
      'active.wait.external',
      'active.allowance.left',
      'active.escalation.none',
      'active.workspace.saved',
    );

    await host.sendSignal({ agent: 'default', signal: 'go' });
    await lit(page, 'closed.completed');
    await shows(page.getByRole('list', { name: 'Legend' }), 'The move just made');
    const pane = page.getByRole('region', { name: 'Chart', exact: true });
    expect(
      await pane.evaluate(
        (one) => one.scrollWidth - one.clientWidth + one.scrollHeight - one.clientHeight,
      ),
    ).toBe(0);

    await press(page.getByLabel('Label every move'), 'Space');
    await page.locator('.line.taken').waitFor();
    expect(await page.locator('.line.taken').allTextContents()).toEqual([
      'verification.running: verdict [isCurrentPass] → completed',
    ]);

    await tabTo(page.getByRole('slider', { name: 'Step' }));
    await page.keyboard.press('ArrowLeft');
    await lit(page, 'active.card.pinned', 'active.work.verifying.judging', 'active.clock.on_time');
    await page.keyboard.press('Home');
    await lit(page, 'active.card.pinned', ...working);
    await press(button(page, 'Forward'));
    await shows(page.getByRole('status', { name: 'Move' }), /^2 of/);
  });

  test('opens a replay, and says what is wrong with another file', async () => {
    const { page, visit } = await open();
    const plan = {
      format: 'pinhold-replay/1',
      plan: { commands: [{ type: 'ask' }, { type: 'crash' }] },
    };
    const choose = (name, buffer) =>
      page.getByLabel('Replay file').setInputFiles({ name, mimeType: 'application/json', buffer });
    await visit('replay');

    await choose('plan.json', Buffer.from(JSON.stringify(plan)));
    await shows(page.getByRole('alert'), /only a plan.*--out/s);
    await choose('cut.json', Buffer.from('{"format"'));
    await shows(page.getByRole('alert'), /not JSON/);

    await choose(
      'run.json',
      Buffer.from(`\uFEFF${JSON.stringify(await recorded(plan, {}))}`, 'utf16le'),
    );
    await lit(page, 'closed.completed');
    await page.getByRole('slider', { name: 'Step' }).fill('0');
    await lit(page, 'active.card.drafting', ...working);
  });
});
