/**
 * Installs the package outside the checkout, from `npm pack` and from a git URL (so from the last
 * commit), and uses each copy as a stranger would: the command, every entry point, and the types.
 */

import { execFile } from 'node:child_process';
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

const COMMAND_MS = 240_000;
/** The browser's files, and the two that run a program when they are loaded. */
const NOT_LIBRARY = /^dashboard|cli.main\.js$|simulate.job\.js$/;

const root = dirname(import.meta.dirname);
const scratch = mkdtempSync(join(tmpdir(), 'pinhold-package-'));
const manifestIn = (folder: string) =>
  JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
const manifest = manifestIn(root);

async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { cwd, timeout: COMMAND_MS })).stdout;
  } catch (error) {
    const { message, stdout } = error as Error & { stdout: string };
    throw new Error(`In ${cwd}: ${message}\n${stdout}`);
  }
}

/** The tests start a bundle, so this is where each published file is seen to find its imports. */
function importsOfAll(dist: string): string {
  return readdirSync(dist, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.js') && !NOT_LIBRARY.test(path))
    .map((path) => `import ${JSON.stringify(pathToFileURL(join(dist, path)))};\n`)
    .join('');
}

/** Offers the checkout's SQLite binary as a prebuilt one, which saves compiling it for each install. */
async function lendSqlite(): Promise<void> {
  const folder = join(root, 'node_modules', 'better-sqlite3');
  const { platform, arch, versions } = process;
  const { version } = manifestIn(folder);
  const name = `better-sqlite3-v${version}-node-v${versions.modules}-${platform}-${arch}.tar.gz`;
  await run(folder, 'tar', '-czf', join(scratch, name), 'build/Release/better_sqlite3.node');
  process.env.npm_config_better_sqlite3_local_prebuilds = scratch;
}

async function useFrom(name: string, source: string): Promise<void> {
  const began = Date.now();
  const project = join(scratch, name);
  mkdirSync(project);
  const own = { name: 'stranger', private: true, type: 'module' };
  writeFileSync(join(project, 'package.json'), JSON.stringify(own));

  const nodeTypes = `@types/node@${manifest.devDependencies['@types/node']}`;
  await run(
    project,
    'npm',
    'install',
    '--prefer-offline',
    '--no-audit',
    '--no-fund',
    source,
    nodeTypes,
  );

  const demo = await run(project, join(project, 'node_modules', '.bin', 'pinhold'), 'demo');
  if (!/scripted/i.test(demo) || !/verified/i.test(demo))
    throw new Error(`The demo did not end in verified work:\n${demo}`);

  const dist = join(project, 'node_modules', manifest.name, 'dist');
  // It throws if the package came without its dashboard.
  readFileSync(join(dist, 'dashboard', 'index.html'));
  writeFileSync(join(project, 'all.js'), importsOfAll(dist));

  const entries = Object.keys(manifest.exports)
    .filter((entry) => !entry.endsWith('.json'))
    .map((entry, index) => `export * as entry${index} from 'pinhold${entry.slice(1)}';\n`);
  writeFileSync(join(project, 'entries.ts'), entries.join(''));
  writeFileSync(
    join(project, 'additions.ts'),
    `import type { AgentRef, LiveEvent, Question, Role } from 'pinhold';
import { z } from 'zod';
export async function typed(agent: AgentRef, question: Question): Promise<number | undefined> {
  const { output } = await (await agent.ask({ ...question, output: z.object({ n: z.int() }) })).outcome;
  // @ts-expect-error: the schema has no such field.
  output?.other;
  return output?.n;
}
export const added: [LiveEvent['type'][], Role[]] = [['message', 'source'], ['classifier']];`,
  );
  copyFileSync(join(root, 'examples', 'embed.ts'), join(project, 'embed.ts'));

  const compilerOptions = { strict: true, module: 'nodenext', types: ['node'], skipLibCheck: true };
  writeFileSync(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  await run(project, join(root, 'node_modules', '.bin', 'tsc'));
  for (const program of ['entries.js', 'embed.js', 'all.js'])
    await run(project, process.execPath, program);

  const seconds = Math.round((Date.now() - began) / 1_000);
  console.log(`From ${name}: the demo, the entry points and the types work (${seconds} s).`);
}

async function useFromPack(): Promise<void> {
  await run(root, 'npm', 'pack', '--pack-destination', scratch);
  await useFrom('pack', join(scratch, `${manifest.name}-${manifest.version}.tgz`));
}

try {
  await lendSqlite();
  const ends = await Promise.allSettled([
    useFromPack(),
    useFrom('git', `git+${pathToFileURL(root)}`),
  ]);
  for (const end of ends) {
    if (end.status === 'fulfilled') continue;
    console.error(end.reason instanceof Error ? end.reason.message : end.reason);
    process.exitCode = 1;
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
