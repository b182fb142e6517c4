import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { z } from 'zod';
import { settingsSchema } from '../../../actors/features/composition.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { invalidInput } from '../../../host/kernel/check-input.ts';
import { messageOf, type PinholdError } from '../../../host/kernel/errors.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { isFile, resolvePath } from '../../config/load.ts';
import { importConfig, isModule } from '../../config/module.ts';
import { anyCase, numeric } from '../../config/schema.ts';
import { chooseConfigured, loadSetup } from '../../config/setup.ts';
import { GUARANTEES } from '../../sim/invariants/index.ts';
import { FAULT_NAMES } from '../../sim/plans/generate.ts';
import { type Replay, recorded, replay } from '../../sim/replay.ts';
import type { Report } from '../../sim/report.ts';
import { SIZES, type SimulateOptions, simulate } from '../../sim/simulate.ts';
import { abridged } from '../../sim/timeline.ts';
import type { Setup } from '../../sim/world/subject.ts';
import { printJson, Screen } from '../output/screen.ts';
import { stopRequested } from '../shared/signals.ts';
import { describeProgress, reportLines } from './summary.ts';

/** Without a terminal to redraw, progress is a line this often. */
const PROGRESS_MS = 10 * SECOND_MS;

const path = z.string().trim().min(1).optional();

const flagsSchema = z.object({
  seed: numeric(SIZES.seed).optional(),
  runs: numeric(SIZES.runs).optional(),
  days: numeric(SIZES.days).optional(),
  guarantee: z.array(anyCase(z.enum(GUARANTEES))).optional(),
  fault: z.array(anyCase(z.enum(['none', ...FAULT_NAMES]))).optional(),
  agent: z.string().optional(),
  config: path,
  out: path,
  replay: path,
});

async function importSetup(given: string): Promise<Setup> {
  const file = resolvePath(process.cwd(), given);
  const form = 'A setup is a module that ends with "export default () => ({ agent, invariants })".';
  if (!isFile(file)) throw invalidInput(`There is no file ${file}. ${form}`);
  if (!isModule(file))
    throw invalidInput(
      `${given}: is not a module. Give a replay with --replay, or a config with --config.`,
    );

  const setup = await importConfig(file).catch((error: PinholdError) => {
    throw error.message.includes('no default export')
      ? invalidInput(`${given}: exports nothing. ${form}`)
      : error;
  });
  if (typeof setup !== 'function')
    throw invalidInput(`${given}: does not export a function. ${form}`);
  return setup as Setup;
}

/** A config's tools and checks are the real ones, so only its other settings are taken. */
async function setupFromConfig(flags: RawFlags, named: string | undefined): Promise<Setup> {
  const agent = chooseConfigured(await loadSetup(flags, 'records'), named);
  const settings = Object.entries(agent).filter(
    ([name]) => name in settingsSchema.shape && name !== 'checks',
  );
  return () => ({ agent: Object.fromEntries(settings) });
}

function watchProgress(screen: Screen, runs: number): SimulateOptions['onProgress'] {
  let shownAt = performance.now();
  return (progress, violation) => {
    const line = describeProgress(progress, runs);
    screen.setFooter(line);
    if (violation) {
      screen.line(['yellow', `Run ${progress.runs} broke "${violation.invariant}". Shrinking it.`]);
    } else if (!screen.isTerminal && performance.now() - shownAt > PROGRESS_MS) {
      shownAt = performance.now();
      screen.line(['dim', line]);
    }
  };
}

/** A failure that cannot be saved is still reported. */
function save(run: Replay, file: string, screen: Screen): string | undefined {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${JSON.stringify(run, null, 2)}\n`);
    return file;
  } catch (error) {
    screen.line(['red', `--out: cannot write ${file}: ${messageOf(error)}. Choose another place.`]);
    return undefined;
  }
}

export async function simulateCommand(flags: RawFlags, module?: string): Promise<number> {
  const {
    guarantee,
    fault,
    agent,
    config,
    out,
    replay: file,
    ...sizes
  } = checkFlags(flagsSchema, flags);
  const [clash] = ['seed', 'runs', 'days', 'guarantee', 'fault'].filter((name) => flags[name]);
  if (file && clash)
    throw invalidInput(`--${clash}: cannot go with --replay, whose file decides the run.`);
  if (module && config)
    throw invalidInput('--config: cannot go with a setup module. Give one of them.');
  if (agent && !config)
    throw invalidInput('--agent: names an agent of a config. Give --config too.');

  const setup = module
    ? await importSetup(module)
    : config
      ? await setupFromConfig(flags, agent)
      : undefined;
  const progress = new Screen(process.stderr);
  const screen = flags.json ? progress : new Screen(process.stdout);
  const interrupt = new AbortController();
  const [beganAt, cpuBefore] = [performance.now(), process.cpuUsage()];

  let report: Report & { timeline?: string[] };
  if (file) {
    report = await replay(file, { setup });
  } else {
    void stopRequested().then(() => interrupt.abort());
    const { runs = 100 } = sizes;
    report = await simulate({
      ...{ ...sizes, runs, setup, guarantees: guarantee, signal: interrupt.signal },
      faults: fault?.filter((name) => name !== 'none'),
      onProgress: watchProgress(progress, runs),
    });
    progress.setFooter(undefined);
  }

  const { user, system } = process.cpuUsage(cpuBefore);
  const time = {
    seconds: Math.round(performance.now() - beganAt) / SECOND_MS,
    cpuSeconds: Math.round((user + system) / 1_000) / SECOND_MS,
  };
  const { failure, digest } = report;
  const run = file ? out && (await recorded(file, { setup })) : failure?.replay;
  const saved = run && save(run, out ?? `pinhold-replay-${digest.slice(0, 8)}.json`, progress);

  if (flags.json) {
    printJson({ ...report, ...time, ...(saved && { replayFile: saved }) });
  } else {
    const timeline = report.timeline ?? abridged(failure?.replay.timeline ?? []);
    for (const line of reportLines(report, time, !file)) screen.line(line);
    if (timeline.length > 0) screen.line(['', ...timeline, ''].join('\n'));
    if (failure) screen.line(['red', `Broken: ${failure.invariant}. `], failure.message);
    else screen.line(['green', 'No violations.']);
  }

  const again = [module, config && `--config ${config}`, agent && `--agent ${agent}`];
  const command = ['pinhold simulate', ...again, `--replay ${saved}`].filter(Boolean).join(' ');
  if (saved) screen.line(`Saved. Play it again with: ${command}`);
  if (interrupt.signal.aborted) progress.line(['yellow', 'Stopped before the last run.']);
  return failure || interrupt.signal.aborted ? 1 : 0;
}
