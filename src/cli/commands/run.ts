import { headline } from '../../../actors/kernel/text.ts';
import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import type { CommitmentDetail } from '../../../host/operations/core/commitment-shapes.ts';
import type { RawFlags } from '../../config/flags.ts';
import { workerName } from '../../config/models.ts';
import type { AgentConfig } from '../../config/schema.ts';
import { atTerminal, chooseConfigured, loadSetup, rootOf, type Setup } from '../../config/setup.ts';
import type { Host } from '../../library/create-host.ts';
import { TRY_DOCTOR, withAdvice } from '../output/advice.ts';
import { type Changes, changesOf, showChanges } from '../output/changes.ts';
import { showCriteria } from '../output/parts.ts';
import { Progress } from '../output/progress.ts';
import { hasKeyboard } from '../output/prompt.ts';
import { printJson, Screen } from '../output/screen.ts';
import { runnerCaveat, withRunner } from '../run/acp.ts';
import { adviceOn } from '../run/advice.ts';
import { follow } from '../run/follow.ts';
import { watchOutage } from '../run/outage.ts';
import { askPerson, Keyboard } from '../run/person.ts';
import { reportOf } from '../run/report.ts';
import { reportFile } from '../run/report-file.ts';
import { type Ending, resultOf, showEvidence, showResult } from '../run/result.ts';
import { planStart, type Start } from '../run/resume.ts';
import { readTerms, type Task } from '../run/task.ts';
import { prepareHosting } from '../shared/hosting.ts';
import { commitmentsIn, hasRecords } from '../shared/records.ts';
import { stopRequested } from '../shared/signals.ts';
import { watchStalls } from '../shared/stalls.ts';

const INTERRUPTED: Ending = { status: 'interrupted', reason: 'It was interrupted.' };

async function readTask(
  flags: RawFlags,
  text: string,
): Promise<{ task: Task; setup: Setup; agent: AgentConfig }> {
  const terms = readTerms(flags, text);
  const setup = await loadSetup(flags, 'host');
  // Whoever runs a task is its operator, and needs the causes and the ids.
  const voice = 'technical' as const;
  const chosen = { workspace: process.cwd(), ...chooseConfigured(setup, terms.agent), voice };
  const agent = withRunner(setup, atTerminal(chosen, setup), terms);
  const { id } = agent;

  if (terms.maxCost !== undefined && !agent.prices) {
    throw new PinholdError(
      'invalid_input',
      '--max-cost: needs the price of a million tokens. Add --price INPUT,OUTPUT,CACHED, such as --price 3,15,0.3, or prices in the config.',
    );
  }
  const agents = setup.agents.map((one) => (one.id === id ? agent : one));
  const task = { ...terms, text, agent: id, folder: rootOf(agent) ?? process.cwd() };
  return { task, agent, setup: { ...setup, agents } };
}

function showStart(screen: Screen, { resumed, notes }: Start): void {
  if (resumed) screen.line(['bold', `Resuming ${resumed.key}`], ['dim', ` (${resumed.id})`]);
  if (resumed?.card) showCriteria(screen, resumed.card);
  for (const note of notes) screen.line(['yellow', note]);
  if (resumed || notes.length > 0) screen.line();
}

async function readRecord(
  host: Host,
  flags: RawFlags,
  { agent }: Task,
  conversation: string,
): Promise<{ detail?: CommitmentDetail; changes?: Changes; advice: string[] }> {
  // The first in the conversation is the task's own. The agent may have added others.
  const all = await commitmentsIn(host, { agent, conversation });
  const [own] = all;
  if (!own) return { advice: [] };

  const open = all.find(({ closedAt }) => closedAt === null) ?? own;
  const { approvers } = (await host.getAgent({ agent })).settings.approval;
  return {
    detail: await host.getCommitment({ id: own.id }),
    // The result stands even if the workspace can no longer be read.
    changes: await changesOf(host, own.id).catch(() => undefined),
    advice: adviceOn(await host.getCommitment({ id: open.id }), approvers, flags),
  };
}

export async function run(flags: RawFlags, text = ''): Promise<number> {
  const { task, agent, setup } = await readTask(flags, text);
  const screen = new Screen(flags.json ? process.stderr : process.stdout);
  const progress = new Progress(screen, 'task');
  const warn = (problem: string): void => progress.warn(withAdvice(problem));
  const outage = watchOutage(warn);
  const startHosting = prepareHosting(setup, { port: 0, logLevel: 'error', warn: outage.failed });

  const report =
    task.report === undefined ? undefined : reportFile(task.report, task.folder, setup);

  const stopping = stopRequested();
  const isFirst = !(await hasRecords(setup));
  const start = await planStart(setup, task);
  const { conversation, resumed } = start;
  const caveat = runnerCaveat(agent, task);
  if (caveat) start.notes.push(caveat);
  progress.spend = resumed?.spend.total ?? progress.spend;
  if (resumed) progress.resume(resumed);
  report?.withdraw();

  const { host, close } = await startHosting((opened) => {
    screen.line(['bold', headline(text, 300)]);
    screen.line(['dim', `${workerName(setup, agent)} in ${task.folder}, on ${opened.bus}`]);
    screen.line();
    showStart(screen, start);
    progress.watch({ host: opened, folder: rootOf(agent) });
    opened.subscribe((event) => event.conversation === conversation && progress.show(event));
    opened.subscribe((event) => event.type === 'spend' && outage.answered());
  });
  const stopWatching = watchStalls(host, { agent: task.agent, conversation }, warn);

  const following = follow(host, task, conversation);
  const send = (text: string): Promise<void> =>
    following.say(text).catch((error: unknown) => progress.warn(`Not sent: ${messageOf(error)}`));
  const keyboard = hasKeyboard(screen) ? new Keyboard(screen, send) : undefined;
  const unblock = async (commitment: string): Promise<boolean> => {
    if (!keyboard) return false;
    await progress.stop();
    const isDecided = await askPerson(host, keyboard, commitment);
    progress.start();
    return isDecided;
  };

  let ending: Ending;
  let record: Awaited<ReturnType<typeof readRecord>>;
  try {
    progress.start();
    const interrupted = stopping.then(() => INTERRUPTED);
    ending = await Promise.race([following.ending(unblock), outage.ending, interrupted]);
    keyboard?.close();
    record = await readRecord(host, flags, task, conversation);
  } finally {
    keyboard?.close();
    stopWatching();
    await close().finally(() => progress.stop());
  }

  const { detail, changes, advice } = record;
  const result = resultOf(ending, detail);
  if (result.answer && (result.verified || detail?.waitingFor === 'attestation'))
    progress.say(result.answer);
  screen.line();
  showChanges(screen, changes);
  screen.line();
  showEvidence(screen, result);
  screen.line();
  showResult(screen, result);
  if (result.status === 'needs_person') for (const line of advice) screen.line(`  ${line}`);
  const hasFailed =
    !result.verified && result.status !== 'interrupted' && detail?.waitingFor !== 'approval';
  if (hasFailed && ((isFirst && !agent.runner) || outage.hasFailed()))
    screen.line(`  ${TRY_DOCTOR}`);

  const files = changes?.files.map(({ name, how }) => ({ name, how })) ?? null;
  if (flags.json) printJson({ ...result, resumed: resumed !== undefined, changedFiles: files });
  try {
    report?.write(reportOf({ task: text, result, detail, changes }));
  } catch (error) {
    new Screen(process.stderr).line(
      `error: --report: cannot write ${task.report}: ${messageOf(error)}`,
    );
    return 1;
  }
  if (report) screen.line(['dim', `  Report: ${task.report}`]);
  return result.verified ? 0 : 1;
}
