/** Holds the source to its layout: imports run one way, `actors` is pure, and a driver has one adapter. */

import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, posix, sep } from 'node:path';

const ROOTS = ['src', 'host', 'actors'];

/** In each list, a folder may import from itself and from those after it. */
const LAYERS = [
  ROOTS,
  ['features', 'core', 'pins', 'time', 'kernel'].map((name) => `actors/${name}`),
  ['runtime', 'operations', 'engine', 'control', 'adapters', 'record', 'kernel'].map(
    (name) => `host/${name}`,
  ),
];

/** What a feature does outside a step. */
const HOST_FEATURES = ['host/engine/features/', 'host/operations/features/'];

/** The other parts of the host that may know a feature: where they are put together, and their adapters. */
const KNOWING = [
  ...HOST_FEATURES,
  'host/operations/index.ts',
  'host/runtime/start.ts',
  'host/adapters/',
];

const PURE_PACKAGES = ['xstate', 'zod', 'temporal-polyfill'];

/** Where each driver may be loaded. Its types may be named anywhere outside `actors`. */
const ADAPTERS: [driver: RegExp, places: string[]][] = [
  [/^better-sqlite3$/, ['host/record/']],
  [/^pg$/, ['host/record/cluster/postgres']],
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
  [/^@agentclientprotocol\//, ['host/adapters/acp/peer.ts']],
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
  /^(?:import|export)\s+(type\s)?[^;'"=]*?\bfrom\s*['"]([^'"]+)|(?:^import\s*|^declare module\s*|\bimport\(\s*)['"]([^'"]+)/gm;

function featureOf(path: string): string | undefined {
  return /^actors\/features\/(\w+)\//.exec(path)?.[1];
}

function layerProblem(file: string, target: string): string | undefined {
  for (const layers of LAYERS) {
    const [from = -1, to = -1] = [file, target].map((path) =>
      layers.findIndex((layer) => path.startsWith(`${layer}/`)),
    );
    if (to !== -1 && to < from) return `imports ${target}, but imports run ${layers.join(' → ')}`;
  }
  const isIn = (places: string[], path: string) => places.some((one) => path.startsWith(one));
  const isInFeature = featureOf(target) !== undefined || isIn(HOST_FEATURES, target);
  if (isInFeature && file.startsWith('host/') && !isIn(KNOWING, file))
    return `imports ${target}, but the host knows a feature only in ${KNOWING.join(', ')}`;

  const feature = featureOf(file);
  const isAnother =
    feature && target.startsWith('actors/features/') && featureOf(target) !== feature;
  return isAnother ? `imports ${target}, but a feature knows only the core` : undefined;
}

function packageProblem(file: string, specifier: string, isTypeOnly: boolean): string | undefined {
  if (file.startsWith('actors/') && !PURE_PACKAGES.includes(specifier.split('/')[0] ?? ''))
    return `imports ${specifier}, but actors may use only ${PURE_PACKAGES.join(', ')}`;

  const [, places] = ADAPTERS.find(([driver]) => driver.test(specifier)) ?? [];
  if (!places || isTypeOnly || places.some((place) => file.startsWith(place))) return undefined;
  return `loads ${specifier}, which belongs to ${places.join(' and ')}`;
}

/** By folder: each folder that it imports from, and one place where it does. */
const uses = new Map<string, Map<string, string>>();

/** Of two paths, the folders at which they part. Files that lie loose there count as that folder. */
function recordUse(file: string, target: string, place: string): void {
  const [from = [], to = []] = [file, target].map((path) => posix.dirname(path).split('/'));
  const shared = from.findIndex((name, index) => name !== to[index]);
  const depth = (shared === -1 ? from.length : shared) + 1;
  const [user = '', used = ''] = [from, to].map((names) => names.slice(0, depth).join('/'));
  if (user !== used) uses.set(user, (uses.get(user) ?? new Map()).set(used, place));
}

function circles(): string[] {
  const found: string[] = [];
  const done = new Set<string>();

  function walk(folder: string, path: string[]): void {
    if (path.includes(folder)) {
      const circle = [...path.slice(path.indexOf(folder)), folder];
      const places = circle.slice(1).map((next, index) => uses.get(circle[index] ?? '')?.get(next));
      found.push(`${circle.join(' → ')} is a circle: see ${places.join(', ')}`);
    } else if (!done.has(folder)) {
      for (const next of uses.get(folder)?.keys() ?? []) walk(next, [...path, folder]);
      done.add(folder);
    }
  }

  for (const folder of uses.keys()) walk(folder, []);
  return found;
}

function problemsIn(file: string, source: string): string[] {
  // Blanks whole-line comments and keeps the line numbers.
  const code = source.replace(/^[ \t]*(\/\/|\/?\*).*$/gm, '');
  const at = (index: number): string => `${file}:${code.slice(0, index).split('\n').length}`;
  const problems: string[] = [];

  for (const { 1: type, 2: named, 3: bare, index } of code.matchAll(IMPORT)) {
    const specifier = named ?? bare ?? '';
    const target = specifier.startsWith('.') && posix.join(posix.dirname(file), specifier);
    if (target) recordUse(file, target, at(index));

    const problem = target
      ? layerProblem(file, target)
      : packageProblem(file, specifier, type !== undefined);
    if (problem) problems.push(`${at(index)} ${problem}`);
  }
  for (const [pattern, what] of file.startsWith('actors/') ? IMPURITIES : []) {
    for (const { index } of code.matchAll(pattern))
      problems.push(`${at(index)} uses ${what}, but actors must be pure`);
  }
  return problems;
}

const root = process.argv[2] ?? dirname(import.meta.dirname);
const files = ROOTS.flatMap((layer) =>
  readdirSync(join(root, layer), { recursive: true, encoding: 'utf8' })
    .filter((path) => /\.tsx?$/.test(path))
    .map((path) => posix.join(layer, ...path.split(sep))),
);
const problems = files.flatMap((file) => problemsIn(file, readFileSync(join(root, file), 'utf8')));

problems.push(...circles());

for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exit(1);
console.log(`Imports are in order in ${files.length} files.`);
