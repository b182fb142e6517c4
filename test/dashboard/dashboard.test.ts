/** Starting Chromium costs more than most tests, so all that need it are in this one file's run. */

import { describe } from 'vitest';
import { hasChromium, useBrowser } from './browser.ts';

describe.runIf(hasChromium())('the dashboard', async () => {
  useBrowser();
  await import('./suites/journey.ts');
  await import('./suites/pages.ts');
  await import('./suites/forms.ts');
  await import('./suites/lists.ts');
  await import('./suites/chart.ts');
});
