#!/usr/bin/env node

import { CommanderError } from 'commander';
import { PinholdError } from '../../host/kernel/errors.ts';
import { printJson, Screen } from './output/screen.ts';
import { buildProgram } from './program.ts';

const BAD_USAGE = ['bad_config', 'invalid_input', 'too_large', 'unprocessable'];

const options = process.argv.slice(
  2,
  process.argv.includes('--') ? process.argv.indexOf('--') : undefined,
);

function describe(error: unknown): { code: string; message: string } {
  if (error instanceof PinholdError) return { code: error.code, message: error.message };
  if (error instanceof CommanderError) {
    const isUnquoted =
      error.code === 'commander.excessArguments' && !/Expected 0/.test(error.message);
    const fix = isUnquoted ? ' Put text that has spaces or a * in quotes.' : '';
    return { code: 'invalid_input', message: error.message.replace(/^error: /, '') + fix };
  }

  const cause = error instanceof Error ? error : new Error(String(error));
  const message = process.env.PINHOLD_DEBUG
    ? String(cause.stack)
    : `${cause.message}\nThis was not expected. Set PINHOLD_DEBUG=1 to see where it came from.`;
  return { code: 'internal', message };
}

/** Gives the exit code. */
function report(error: unknown): number {
  const isHelp = error instanceof CommanderError && /^commander\.(help|version)/.test(error.code);
  if (isHelp) return error.exitCode === 0 ? 0 : 2;

  const described = describe(error);
  new Screen(process.stderr).line(['red', 'error: '], described.message);
  if (options.includes('--json')) printJson({ error: described });
  return BAD_USAGE.includes(described.code) ? 2 : 1;
}

// A reader that has had enough, as `head` soon has, changes neither the work nor its exit code.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
process.on('uncaughtException', (error) => process.exit(report(error)));

try {
  await buildProgram().parseAsync();
} catch (error) {
  process.exitCode = report(error);
}

// A config module may leave a connection or a timer open, so the process is ended once it has
// written everything.
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))),
);
process.exit();
