/** Holds the source to its layers: src → host → actors, a pure `actors`, and one adapter per driver. */

import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, posix, sep } from 'node:path';

/** Each may import from itself and from those after it. */
const LAYERS = ['src', 'host', 'actors'];
const PURE_PACKAGES = ['xstate', 'zod', 'rrule-temporal', 'temporal-polyfill'];

/** Where each driver may be loaded. Its types may be named anywhere outside `actors`. */
const ADAPTERS: [driver: RegExp, places: string[]][] = [
  [/^better-sqlite3$/, ['host/record/']],
  [/^@nats-io\//, ['host/adapters/bus/nats/']],
  [/^@ai-sdk\//, ['host/adapters/models/providers.ts']],
  [/^ai($|\/)/, ['host/adapters/tools/ai-sdk.ts']],
  [/^(hono($|\/)|@hono\/|prom-client$)/, ['src/api/']],
  [/^@opentelemetry\//, ['host/adapters/tracing/spans.ts']],
  [/^commander$/, ['src/cli/']],
  [/^@slack\//, ['src/connectors/slack/']],
  [/^grammy$/, ['src/connectors/telegram/']],
  [/^@modelcontextprotocol\/client/, ['host/adapters/mcp/']],
  [/^@modelcontextprotocol\/server/, ['src/mcp/']],
  [/^(elkjs|@statelyai\/)/, ['src/charts/']],
  [/^fast-check$/, ['src/sim/']],
];

const IMPURITIES: [pattern: RegExp, what: string][] = [
  [/\bDate\.now\b|\bnew Date\b(?!\([^)])|\bperformance\.\w/g, 'the clock'],
  [/\bset(Timeout|Interval|Immediate)\(|\bqueueMicrotask\(/g, 'a timer'],
  [/\bMath\.random\b|\bcrypto\.\w/g, 'randomness'],
  [
    /\basync\s+[\w*]+\s*[(<=\w]|\basync\s*\(|\bawait\s+[\w.]+\(|\bPromise[<.(]|\.then\(/g,
    'async code',
  ],
  [/\b(process|console|globalThis|Buffer)\.\w|\b(fetch|require)\(/g, 'the outside world'],
];

const IMPORT =
  /^(?:import|export)\s+(type\s)?[^;'"=]*?\bfrom\s*['"]([^'"]+)|(?:^import\s*|\bimport\(\s*)['"]([^'"]+)/gm;

function importProblem(file: string, specifier: string, isTypeOnly: boolean): string | undefined {
  const layerOf = (path: string): number => LAYERS.indexOf(path.split('/')[0] ?? '');
  if (specifier.startsWith('.')) {
    const target = posix.join(posix.dirname(file), specifier);
    return layerOf(target) < layerOf(file)
      ? `imports ${target}, but imports run ${LAYERS.join(' → ')}`
      : undefined;
  }
  if (file.startsWith('actors/') && !PURE_PACKAGES.includes(specifier.split('/')[0] ?? ''))
    return `imports ${specifier}, but actors may use only ${PURE_PACKAGES.join(', ')}`;

  const [, places] = ADAPTERS.find(([driver]) => driver.test(specifier)) ?? [];
  if (!places || isTypeOnly || places.some((place) => file.startsWith(place))) return undefined;
  return `loads ${specifier}, which belongs to ${places.join(' and ')}`;
}

function problemsIn(file: string, source: string): string[] {
  // Blanks whole-line comments and keeps the line numbers.
  const code = source.replace(/^[ \t]*(\/\/|\/?\*).*$/gm, '');
  const at = (index: number): string => `${file}:${code.slice(0, index).split('\n').length}`;
  const problems: string[] = [];

  for (const { 1: type, 2: named, 3: bare, index } of code.matchAll(IMPORT)) {
    const problem = importProblem(file, named ?? bare ?? '', type !== undefined);
    if (problem) problems.push(`${at(index)} ${problem}`);
  }
  for (const [pattern, what] of file.startsWith('actors/') ? IMPURITIES : []) {
    for (const { index } of code.matchAll(pattern))
      problems.push(`${at(index)} uses ${what}, but actors must be pure`);
  }
  return problems;
}

const root = process.argv[2] ?? dirname(import.meta.dirname);
const files = LAYERS.flatMap((layer) =>
  readdirSync(join(root, layer), { recursive: true, encoding: 'utf8' })
    .filter((path) => /\.tsx?$/.test(path))
    .map((path) => posix.join(layer, ...path.split(sep))),
);
const problems = files.flatMap((file) => problemsIn(file, readFileSync(join(root, file), 'utf8')));

for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exit(1);
console.log(`Imports are in order in ${files.length} files.`);
