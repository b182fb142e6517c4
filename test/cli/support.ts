/** The built command, run to its end in a folder of its own. */

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { eventually, usePinhold } from '../support/process.ts';
import { call } from '../support/script.ts';

export const write = (path, content) => call('write_file', { path, content });

/** Passes once `answer.txt` holds 42. */
export const CHECK = 'grep -qx 42 answer.txt';

export const HAS_TERMINAL = spawnSync('script', ['-V']).status === 0;

export function useCommand() {
  const openSite = usePinhold();
  return async (files = {}) => {
    const site = await openSite();
    for (const [name, content] of Object.entries(files)) {
      const file = join(site.workspace, name);
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, content);
    }

    const pinhold = (...args) => site.start(args).ended;
    const json = async (...args) => {
      const { code, stdout } = await pinhold(...args, '--json');
      return { code, ...JSON.parse(stdout) };
    };

    const main = join(site.folder, '../dist/src/cli/main.js');
    async function chat(args, input) {
      const child = spawn(process.execPath, [main, 'chat', '--nats', 'off', ...args], {
        cwd: site.workspace,
        env: { PATH: process.env.PATH },
        timeout: 45_000,
      });
      child.stdin.end(input);
      const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
      return { code, stdout };
    }

    function inTerminal(...args) {
      const line = [process.execPath, main, ...args].map((word) => `'${word}'`).join(' ');
      const child = spawn('script', ['-qec', line, '/dev/null'], {
        cwd: site.workspace,
        env: { PATH: process.env.PATH, TERM: 'xterm', NO_COLOR: '1' },
      });
      onTestFinished(() => child.kill());
      let printed = '';
      child.stdout.setEncoding('utf8').on('data', (text) => {
        printed += text;
      });
      return {
        ended: once(child, 'close').then(([code]) => code),
        type: (text) => child.stdin.write(text),
        shows: (text) => eventually(() => expect(printed).toContain(text)),
      };
    }
    return { ...site, main, pinhold, json, chat, inTerminal };
  };
}
