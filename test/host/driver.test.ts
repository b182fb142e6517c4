import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';

test('SQLite built for another Node is named as the cause, with the fix', () => {
  const script = `
    const { openStore } = await import('./host/record/open.ts');
    process.dlopen = () => {
      throw Object.assign(new Error('wrong version'), { code: 'ERR_DLOPEN_FAILED' });
    };
    try { openStore(':memory:'); } catch (error) { console.log(error.message); }`;
  const flags = ['--import', 'tsx', '--input-type=module', '--eval', script];

  expect(String(execFileSync(process.execPath, flags))).toContain('npm rebuild better-sqlite3');
});
