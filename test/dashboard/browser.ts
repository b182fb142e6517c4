/** The dashboard, built from the source as it now stands, in real Chromium against a real host. */

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
import { buildDashboard } from '../../scripts/dashboard.ts';
import { served } from '../api/served.ts';
import { builtOnce } from '../support/builds.ts';
import { openFront } from './front.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const VIEWPORT = { width: 1280, height: 800 };
const MISSING = 'Chromium was not found: install it, or set CHROMIUM to its path.';

/** Drawing is most of the browser's work, and no test looks at pixels. The layout is the same. */
const SCALE = 0.5;

/** This list replaces Playwright's own. */
const UNWANTED = [
  // They would call other hosts.
  'AimEnabled,HttpsUpgrades,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch',
  // The browser's own pages, and old pages that are kept alive.
  'BackForwardCache,PaintHolding,PreloadTopChromeWebUI,RenderDocument',
  'WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,WebUIOmniboxPopup',
];

const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--kiosk',
  `--force-device-scale-factor=${SCALE}`,
  `--disable-features=${UNWANTED}`,
];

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

/** Each look at the page costs far more than one at the host, so it is made less often. */
export const soon = (check) => vi.waitFor(check, { timeout: 40_000, interval: 150 });

/** Resolves once the element shows the text. */
export const shows = (locator, text) =>
  soon(async () => expect(await locator.innerText()).toMatch(text));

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
  await soon(async () => expect(await dialog.allInnerTexts()).toEqual([]));
}

let page: Page;
let dashboard: string;
let front: Awaited<ReturnType<typeof openFront>>;
const faults = [];

/** Call it inside the `describe`. Its tests share one tab, and one load of the page. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    dashboard = await builtOnce(buildDashboard);
    front = await openFront();
    browser = await chromium.launch({ executablePath: findChromium(), args: FLAGS });
    page = await browser.newPage({
      viewport: VIEWPORT,
      deviceScaleFactor: SCALE,
      reducedMotion: 'reduce',
    });
    page.setDefaultTimeout(40_000);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'console',
      (entry) => /Security Policy|Trusted/.test(entry.text()) && faults.push(entry.text()),
    );
    page.on('request', (sent) => sent.url().includes(front.url) || faults.push(sent.url()));
  });
  afterAll(async () => {
    await browser?.close();
    front?.close();
  });
}

/** Runs in the page. It resolves once the last view has given way to this one, which may be loading. */
async function goTo({ path, token }) {
  location.hash = `/${path}`;
  await new Promise((resolve) => setTimeout(resolve));
  if (token) {
    localStorage.setItem('pinhold.token', token);
    dispatchEvent(new Event('storage'));
  }
  await new Promise(requestAnimationFrame);
}

/** Runs in the page, as when another tab signs out. */
function signOut() {
  localStorage.clear();
  sessionStorage.clear();
  dispatchEvent(new Event('storage'));
}

/**
 * Serves a host, as `served` does. The first `visit` signs the tab in to it. A test fails if its
 * page throws, breaks the security policy or calls elsewhere.
 */
export async function open(options = {}) {
  const api = await served({ dashboard, ...options });
  front.leadTo(api.api.url);
  if (!page.url().startsWith(front.url)) await page.goto(front.url);
  onTestFinished(async () => {
    await page.evaluate(signOut);
    await page.unrouteAll();
    await page.setViewportSize(VIEWPORT);
    expect(faults.splice(0)).toEqual([]);
  });

  let token = api.token;
  async function visit(path) {
    await page.evaluate(goTo, { path, token });
    if (token) await page.locator('.bar').waitFor();
    token = undefined;
  }
  return { ...api, page, dashboard, visit };
}
