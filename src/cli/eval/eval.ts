import { z } from 'zod';
import { must } from '../../../actors/kernel/tables.ts';
import { count } from '../../../actors/kernel/text.ts';
import { commandSettingsOf } from '../../../host/adapters/workspace/options.ts';
import type { AgentDefinition } from '../../../host/control/agents.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { definitionsOf, modelName } from '../../config/models.ts';
import { numeric } from '../../config/schema.ts';
import { chooseConfigured, loadSetup } from '../../config/setup.ts';
import { evaluate } from '../../eval/evaluate.ts';
import { loadTasks, selectTasks } from '../../eval/load.ts';
import type { Run } from '../../eval/run.ts';
import { summarise } from '../../eval/summary.ts';
import { describeSpend } from '../output/parts.ts';
import { printJson, Screen } from '../output/screen.ts';
import { redactor } from '../shared/logger.ts';
import { describeRun, reportLines } from './report.ts';
import { commonFlags, durationOf, interruptSignal, replayFlags, showFailures } from './shared.ts';

const flagsSchema = z.object({
  ...commonFlags,
  repeat: numeric(z.int().min(1).max(1_000)).default(1),
  ...Object.fromEntries(
    Object.keys(replayFlags).map((name) => [name, z.never({ error: 'needs --replay' }).optional()]),
  ),
});

/** Parts of the config that were written for another folder, or that reach outside this one. */
function cautionsFor(agent: AgentDefinition): string[] {
  const { tools = [], mcp = {}, checks = [], protect = [] } = agent;
  const { commands = {} } = commandSettingsOf(agent.workspace);
  return [
    [tools, commands, mcp].some((own) => Object.keys(own).length > 0) &&
      "The agent's own tools, commands and MCP servers are offered in every run, and act for real.",
    checks.length + protect.length > 0 &&
      "The agent's own checks and protect apply to every task with commitments on.",
  ].filter((caution) => caution !== false);
}

export async function evalCommand(flags: RawFlags, source = ''): Promise<number> {
  if (flags.replay) return (await import('./replay.ts')).replayCommand(flags, source);

  const {
    repeat,
    concurrency,
    only,
    timeout = '10m',
    agent: named,
  } = checkFlags(flagsSchema, flags);
  const timeoutMs = durationOf(timeout);
  const tasks = selectTasks(loadTasks(source), only);
  const setup = await loadSetup(flags, 'host');
  const config = chooseConfigured(setup, named);
  const { id } = config;
  if (config.outside) {
    throw new PinholdError(
      'invalid_input',
      `--agent: "${id}" runs elsewhere, so there is no model to evaluate. Choose a hosted agent.`,
    );
  }

  const progress = new Screen(process.stderr);
  const redact = redactor(setup);
  const [definition] = definitionsOf(
    { ...setup, agents: [config] },
    showFailures(progress, redact),
  );
  const agent = must(definition, 'The agent');
  const model = modelName(setup, config);

  const size = `${count(tasks.length, 'task')}, ${count(2 * repeat * tasks.length, 'run')}`;
  progress.line(['bold', `${size} on ${model}`], ['dim', ' (Ctrl-C reports what has finished)']);
  for (const caution of cautionsFor(agent)) progress.line(['yellow', caution]);

  /** A provider's error may quote the key. */
  const redacted = (run: Run): Run =>
    run.ending === 'provider_error'
      ? { ...run, failure: { ...run.failure, message: redact(run.failure.message) } }
      : run;

  function onRun(run: Run, finished: number, planned: number): void {
    const name = `${run.task}${repeat > 1 ? ` #${run.repeat}` : ''}, ${run.arm}`;
    progress.line(['dim', `[${finished}/${planned}] `], `${name}: ${describeRun(redacted(run))} `, [
      'dim',
      `(${describeSpend(run.spend)})`,
    ]);
  }

  const signal = interruptSignal();
  const result = await evaluate({ tasks, agent, repeat, concurrency, timeoutMs, signal, onRun });

  const { planned } = result;
  const runs = result.runs.map(redacted);
  const stopped = result.stopped && { ...result.stopped, reason: redact(result.stopped.reason) };
  const summary = summarise(runs, agent.prices !== undefined);

  progress.line();
  const screen = new Screen(flags.json ? process.stderr : process.stdout);
  for (const line of reportLines({ planned, runs, stopped }, summary)) screen.line(line);
  if (flags.json) printJson({ model, agent: id, repeat, planned, stopped, summary, runs });
  return summary && !stopped ? 0 : 1;
}
