/**
 * Installs the package outside the checkout, from `npm pack` and from a git URL (so from the last
 * commit), and uses each copy as a stranger would: the command, every entry point, and the types.
 */

import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';

const COMMAND_MS = 240_000;

const root = dirname(import.meta.dirname);
const scratch = mkdtempSync(join(tmpdir(), 'pinhold-package-'));
const manifestIn = (folder: string) =>
  JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
const manifest = manifestIn(root);

function run(cwd: string, program: string, ...args: string[]): string {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    cwd,
    encoding: 'utf8',
    timeout: COMMAND_MS,
  });
  if (status === 0) return stdout;
  const command = [program, ...args].join(' ');
  throw new Error(`\`${command}\` failed in ${cwd}: ${error?.message ?? ''}\n${stdout}${stderr}`);
}

/** Offers the checkout's SQLite binary as a prebuilt one, which saves compiling it for each install. */
function lendSqlite(): void {
  const folder = join(root, 'node_modules', 'better-sqlite3');
  const { platform, arch, versions } = process;
  const { version } = manifestIn(folder);
  const name = `better-sqlite3-v${version}-node-v${versions.modules}-${platform}-${arch}.tar.gz`;
  run(folder, 'tar', '-czf', join(scratch, name), 'build/Release/better_sqlite3.node');
  process.env.npm_config_better_sqlite3_local_prebuilds = scratch;
}

function useFrom(name: string, source: string): void {
  const began = Date.now();
  const project = join(scratch, name);
  mkdirSync(project);
  const own = { name: 'stranger', private: true, type: 'module' };
  writeFileSync(join(project, 'package.json'), JSON.stringify(own));

  const nodeTypes = `@types/node@${manifest.devDependencies['@types/node']}`;
  run(project, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', source, nodeTypes);

  const demo = run(project, join(project, 'node_modules', '.bin', 'pinhold'), 'demo');
  if (!/scripted/i.test(demo) || !/verified/i.test(demo))
    throw new Error(`The demo did not end in verified work:\n${demo}`);

  // It throws if the package came without its dashboard.
  readFileSync(join(project, 'node_modules', manifest.name, 'dist', 'dashboard', 'index.html'));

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
  run(project, join(root, 'node_modules', '.bin', 'tsc'));
  for (const program of ['entries.js', 'embed.js']) run(project, process.execPath, program);

  const seconds = Math.round((Date.now() - began) / 1_000);
  console.log(`From ${name}: the demo, the entry points and the types work (${seconds} s).`);
}

try {
  lendSqlite();
  run(root, 'npm', 'pack', '--pack-destination', scratch);
  useFrom('pack', join(scratch, `${manifest.name}-${manifest.version}.tgz`));
  useFrom('git', `git+${pathToFileURL(root)}`);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
