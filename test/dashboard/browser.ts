/** The dashboard, built from the source as it now stands, in real Chromium against a real host. */

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { buildDashboard } from '../../scripts/dashboard.ts';
import { served, until } from '../api/served.ts';
import { builtOnce } from '../support/builds.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const MISSING = 'Chromium was not found: install it, or set CHROMIUM to its path.';

function findChromium() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = folders.flatMap((folder) => NAMES.map((name) => join(folder, name)));
  return (process.env.CHROMIUM ? [process.env.CHROMIUM] : onPath).find((path) => existsSync(path));
}

/** For `describe.runIf(hasChromium())`. Without the program it warns, or under CI=true it throws. */
export function hasChromium() {
  if (findChromium()) return true;
  if (/^(true|1)$/i.test(process.env.CI ?? '')) throw new Error(MISSING);
  process.stderr.write(`\nTHE TESTS THAT NEED A BROWSER ARE NOT BEING RUN. ${MISSING}\n\n`);
  return false;
}

/** Resolves once the element shows the text. */
export const shows = (locator, text) =>
  until(async () => expect(await locator.innerText()).toMatch(text));

export const panel = (page, name) => page.getByRole('region', { name, exact: true });
export const button = (within, name) => within.getByRole('button', { name, exact: true });
export const link = (within, name) => within.getByRole('link', { name, exact: true });

/** Presses Tab until the element has the focus. It fails if the keyboard cannot reach it. */
export async function tabTo(locator) {
  await locator.waitFor();
  const handle = await locator.elementHandle();
  for (let presses = 0; presses < 80; presses++) {
    if (await handle.evaluate((element) => element === document.activeElement)) return;
    await locator.page().keyboard.press('Tab');
  }
  throw new Error(`Tab does not reach ${locator}`);
}

export async function press(locator, key = 'Enter') {
  await tabTo(locator);
  await locator.page().keyboard.press(key);
}

/** Opens an action's dialog, fills its fields by their labels, and submits it. Gives the dialog. */
export async function submit(opener, fields = { Reason: 'For the test' }) {
  await opener.click();
  const dialog = opener.page().getByRole('dialog');
  for (const [label, value] of Object.entries(fields)) {
    const field = dialog.getByLabel(label, { exact: true });
    if (value === true) await field.check();
    else if (typeof value === 'object') await field.selectOption(value.choose);
    else await field.fill(value);
  }
  await dialog.locator('[type=submit]').click();
  return dialog;
}

/** `submit`, for an action that must work. */
export async function decide(opener, fields?) {
  const dialog = await submit(opener, fields);
  await until(async () => expect(await dialog.allInnerTexts()).toEqual([]));
}

/**
 * Call it inside the `describe`. It gives a function that serves a host, as `served` does, and signs
 * a page in to it. A test fails if its page throws, breaks the security policy or calls elsewhere.
 */
export function useDashboard() {
  let browser: Browser;
  let dashboard: string;
  beforeAll(async () => {
    dashboard = await builtOnce(buildDashboard);
    browser = await chromium.launch({
      executablePath: findChromium(),
      args: ['--disable-gpu', '--disable-quic'],
    });
  });
  afterAll(() => browser?.close());

  return async function open(options = {}) {
    const api = await served({ dashboard, ...options });
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
    context.setDefaultTimeout(40_000);
    const page = await context.newPage();

    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'console',
      (entry) => /Security Policy|Trusted/.test(entry.text()) && faults.push(entry.text()),
    );
    page.on('request', (sent) => sent.url().includes(api.api.url) || faults.push(sent.url()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });

    await page.goto(api.api.signInUrl);
    return { ...api, page, dashboard, visit: (path) => page.goto(`${api.api.url}/#/${path}`) };
  };
}
