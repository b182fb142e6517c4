import { z } from 'zod';
import { count } from '../../../actors/kernel/text.ts';
import type { ModelFunction } from '../../../host/adapters/models/port.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { resolvePath } from '../../config/load.ts';
import { hasOwnModel, modelFor, modelName, noModel } from '../../config/models.ts';
import { chooseConfigured, loadSetup, type Setup } from '../../config/setup.ts';
import { readText } from '../../config/text.ts';
import { selectTasks } from '../../eval/load.ts';
import { effectsOf } from '../../eval/replay/effects.ts';
import { loadLabels, loadLog } from '../../eval/replay/log.ts';
import { replay } from '../../eval/replay/replay.ts';
import type { Reviewers } from '../../eval/replay/review.ts';
import { summariseReplay } from '../../eval/replay/summary.ts';
import { printJson, Screen } from '../output/screen.ts';
import { redactor } from '../shared/logger.ts';
import { describeReplayed, replayLines } from './replay-report.ts';
import { commonFlags, durationOf, interruptSignal, replayFlags, showFailures } from './shared.ts';

const flagsSchema = z.object({
  ...commonFlags,
  ...replayFlags,
  repeat: z.never({ error: 'does not go with --replay' }).optional(),
});

const pathOf = (file: string): string => resolvePath(process.cwd(), file);

export async function replayCommand(flags: RawFlags, source: string): Promise<number> {
  const given = checkFlags(flagsSchema, flags);
  const timeoutMs = durationOf(given.timeout ?? '1h');
  const log = loadLog(pathOf(source));
  const effects = effectsOf(log, given);
  const labels = given.labels ? loadLabels(pathOf(given.labels), log) : undefined;
  const rules = given.rules && readText(pathOf(given.rules));

  const setup = await loadSetup(flags, 'host');
  const config = chooseConfigured(setup, given.agent);
  const conversations = selectTasks(log, given.only, 'conversation').map((one) => ({
    ...one,
    rules: (rules ?? (one.rules || config.persona) ?? '').trim(),
    at: given.at ?? one.at,
  }));

  const progress = new Screen(process.stderr);
  const redact = redactor(setup);
  function model(role: keyof Reviewers['models'], from: Setup = setup): ModelFunction {
    const chosen = modelFor(from, config, role, showFailures(progress, redact));
    if (!chosen) throw noModel();
    return chosen;
  }
  const verifierModel = given.baselineModel ?? setup.flags.verifierModel;
  const forBaseline = (given.baseline || given.baselineModel) && {
    ...setup,
    flags: { ...setup.flags, verifierModel },
  };
  const baselineModel = forBaseline ? model('verifier', forBaseline) : undefined;
  const models = {
    writer: model('writer'),
    verifier: model('verifier'),
    ...(hasOwnModel(setup, config, 'second_verifier') && {
      second_verifier: model('second_verifier'),
    }),
  };
  const names = {
    writer: modelName(setup, config, 'writer'),
    verifier: modelName(setup, config, 'verifier'),
    baseline: forBaseline ? modelName(forBaseline, config, 'verifier') : null,
  };

  const size = count(conversations.length, 'conversation');
  progress.line(
    ['bold', `${size}, verified by ${names.verifier}`],
    ['dim', ' (Ctrl-C reports what has finished)'],
  );
  for (const effect of ['read', 'write']) {
    const tools = [...effects.keys()].filter((name) => effects.get(name) === effect);
    if (tools.length > 0) progress.line(['dim', `Taken to ${effect}: ${tools.join(', ')}`]);
  }
  const unruled = conversations.filter((one) => !one.rules).length;
  if (unruled > 0)
    progress.line([
      'yellow',
      `There are no standing rules for ${count(unruled, 'conversation')}. Give --rules FILE.`,
    ]);

  const { review, turn, timeZone, locale } = config;
  const result = await replay({
    conversations,
    labels,
    effects,
    models,
    baselineModel,
    settings: { review, turn, timeZone, locale },
    concurrency: given.concurrency,
    timeoutMs,
    signal: interruptSignal(),
    onRun: (run, finished, planned) =>
      progress.line(['dim', `[${finished}/${planned}] `], describeReplayed(run)),
  });

  // A provider's error may quote the key.
  const { planned, runs, stopped } = result;
  for (const ending of [stopped, ...runs.flatMap((run) => [run.review, run.baseline])])
    if (ending) ending.reason = redact(ending.reason);
  const summary = summariseReplay(runs);

  progress.line();
  const screen = new Screen(flags.json ? process.stderr : process.stdout);
  for (const line of replayLines(result, summary)) screen.line(line);
  if (flags.json)
    printJson({
      models: names,
      tools: Object.fromEntries(effects),
      planned,
      stopped,
      summary,
      conversations: runs,
    });
  return summary.judged > 0 && !stopped ? 0 : 1;
}
