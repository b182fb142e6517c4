import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { messageOf } from '../../../host/kernel/errors.ts';
import type { RawFlags } from '../../config/flags.ts';
import { type Replay, recorded, replay } from '../../sim/replay.ts';
import type { Report } from '../../sim/report.ts';
import { playRuns, reportOn, type SimulateOptions } from '../../sim/simulate.ts';
import { abridged } from '../../sim/timeline.ts';
import { printJson, Screen } from '../output/screen.ts';
import { quoted } from '../output/text.ts';
import { stopRequested } from '../shared/signals.ts';
import { readFlags } from './flags.ts';
import { playInJobs } from './jobs.ts';
import { describeProgress, reportLines } from './summary.ts';

/** Without a terminal to redraw, progress is a line this often. */
const PROGRESS_MS = 10 * SECOND_MS;

function watchProgress(screen: Screen, runs: number): SimulateOptions['onProgress'] {
  let shownAt = performance.now();
  return (progress, violation) => {
    const line = describeProgress(progress, runs);
    screen.setStatus([[['dim', line]]]);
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
  const { options, jobs, agent, config, out, replay: file } = await readFlags(flags, module);
  const { setup, runs } = options;
  const progress = new Screen(process.stderr);
  const screen = flags.json ? progress : new Screen(process.stdout);
  const interrupt = new AbortController();
  const [beganAt, cpuBefore] = [performance.now(), process.cpuUsage()];

  let jobsCpu = 0;
  let report: Report & { timeline?: string[] };
  if (file) {
    report = await replay(file, { setup });
  } else {
    void stopRequested().then(() => interrupt.abort());
    const all = { ...options, signal: interrupt.signal, onProgress: watchProgress(progress, runs) };
    const simulation = { flags, module, jobs: Math.min(jobs, runs) };
    const results =
      simulation.jobs > 1
        ? playInJobs(simulation, all, (used) => {
            jobsCpu += used;
          })
        : playRuns(all);
    report = await reportOn(all, results);
    progress.setStatus([]);
  }

  const { user, system } = process.cpuUsage(cpuBefore);
  const time = {
    seconds: Math.round(performance.now() - beganAt) / SECOND_MS,
    cpuSeconds: Math.round((user + system + jobsCpu) / 1_000) / SECOND_MS,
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

  if (saved) {
    const subject = [module, config && '--config', config, agent && '--agent', agent];
    const words = [...subject, '--replay', saved].flatMap((word) => (word ? quoted(word) : []));
    screen.line(`Saved. Play it again with: pinhold simulate ${words.join(' ')}`);
  }
  if (interrupt.signal.aborted) progress.line(['yellow', 'Stopped before the last run.']);
  return failure || interrupt.signal.aborted ? 1 : 0;
}
