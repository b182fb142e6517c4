/**
 * Follows a page as its reader would, in an empty folder:
 *
 * - A block whose first line is a comment with a file's name is saved as that file.
 * - An `sh` block is run, and must succeed.
 * - A `text` block is what the last command printed, in that order. `…` stands for anything.
 */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { ROOT } from '../../scripts/manual/pages.ts';
import { builtOnce } from '../support/builds.ts';
import { bundle } from '../support/bundle.ts';
import { modelServer } from '../support/model-server.ts';
import { eventually } from '../support/process.ts';

const FILE_NAME = /^(?:\/\/|#) ([\w./-]+\.\w+)\n/;

export async function blocksOf(page) {
  const text = await readFile(join(ROOT, page), 'utf8');
  return [...text.matchAll(/^```(\w*)\n(.*?)^```/gms)].map(([, language, body]) => ({
    language,
    body,
    file: FILE_NAME.exec(body)?.[1],
  }));
}

function patternOf(shown) {
  const pieces = shown.split(/[\n…]/).map((piece) => piece.trim().replace(/\s+/g, ' '));
  const literal = (piece) => piece.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(pieces.filter(Boolean).map(literal).join('.*?'));
}

/** `script` plays the model behind Anthropic's API. `programs` are put on the path, by name. */
export async function openReader(script, { programs = {}, env = {} } = {}) {
  const [home, model] = [await builtOnce(bundle), await modelServer(script)];
  const site = await mkdtemp(join(home, 'reader-'));
  const [bin, folder] = [join(site, 'bin'), join(site, 'project')];
  await Promise.all([mkdir(bin), mkdir(folder)]);

  const main = join(home, 'dist/src/cli/main.js');
  const pinhold = `node "${main}" --model-url ${model.url} --port 0 --nats off`;
  for (const [name, command] of Object.entries({ pinhold, ...programs }))
    await writeFile(join(bin, name), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });

  function start(commands) {
    const shell = spawn('bash', ['-e', '-o', 'pipefail', '-c', commands], {
      cwd: folder,
      stdio: ['ignore', 'pipe', 'pipe'],
      detached: true,
      // Nothing else is inherited, so that no real key can be found.
      env: {
        PATH: [bin, dirname(process.execPath), process.env.PATH].join(delimiter),
        HOME: site,
        ANTHROPIC_API_KEY: 'key-for-the-stand-in',
        ANTHROPIC_BASE_URL: model.url,
        ...env,
      },
    });
    const running = { output: '', ended: once(shell, 'close') };
    for (const stream of [shell.stdout, shell.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        running.output += text;
      });
    }
    onTestFinished(async () => {
      if (shell.exitCode === null && shell.signalCode === null) process.kill(-shell.pid, 'SIGKILL');
      await running.ended;
    });
    return running;
  }

  let last = { output: '' };

  async function take({ language, body, file }) {
    if (file) {
      await mkdir(dirname(join(folder, file)), { recursive: true });
      await writeFile(join(folder, file), body);
    } else if (language === 'text') {
      expect(last.output.replace(/\s+/g, ' '), last.output).toMatch(patternOf(body));
    } else {
      expect(language, `This block can be neither saved nor run:\n${body}`).toBe('sh');
      last = start(body);
      // A server is left running, as it would be in a terminal of its own.
      if (body.trim() === 'pinhold serve')
        await eventually(() => expect(last.output).toMatch(/^ +chat /m));
      else expect((await last.ended)[0], `${body}\n${last.output}`).toBe(0);
    }
  }

  return {
    model,
    read: (file) => readFile(join(folder, file), 'utf8'),
    async follow(blocks) {
      for (const block of blocks) await take(block);
    },
  };
}
