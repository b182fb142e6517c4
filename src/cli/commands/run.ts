import { waitFor } from '../../../actors/core/protocols/waits.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import type { CommitmentDetail } from '../../../host/operations/core/commitment-shapes.ts';
import type { RawFlags } from '../../config/flags.ts';
import { modelName } from '../../config/models.ts';
import type { AgentConfig } from '../../config/schema.ts';
import { atTerminal, chooseConfigured, loadSetup, rootOf, type Setup } from '../../config/setup.ts';
import type { Host } from '../../library/create-host.ts';
import { TRY_DOCTOR, withAdvice } from '../output/advice.ts';
import { showCriteria } from '../output/parts.ts';
import { Progress } from '../output/progress.ts';
import { printJson, Screen } from '../output/screen.ts';
import { watchOutage } from '../run/outage.ts';
import { askPerson } from '../run/person.ts';
import { type Ending, resultOf, showResult } from '../run/result.ts';
import { planStart, type Start } from '../run/resume.ts';
import { questionOf, readTerms, type Task } from '../run/task.ts';
import { isFirstUse, prepareHosting } from '../shared/hosting.ts';
import { commitmentsIn } from '../shared/records.ts';
import { stopRequested } from '../shared/signals.ts';
import { watchStalls } from '../shared/stalls.ts';

const INTERRUPTED: Ending = { status: 'interrupted', reason: 'It was interrupted.' };

async function readTask(
  flags: RawFlags,
  text: string,
): Promise<{ task: Task; setup: Setup; agent: AgentConfig }> {
  const terms = readTerms(flags, text);
  const setup = await loadSetup(flags, 'host');
  const agent = atTerminal(
    { workspace: process.cwd(), ...chooseConfigured(setup, terms.agent) },
    setup,
  );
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

async function follow(
  host: Host,
  task: Task,
  conversation: string,
  unblock: (commitment: string) => Promise<boolean>,
): Promise<Ending> {
  for (;;) {
    const asked = await host.agent(task.agent).ask(questionOf(task, conversation));
    const outcome = await asked.outcome;
    if (outcome.status === 'verified') return { status: 'verified', reason: null };
    if (outcome.status === 'answered')
      return { status: 'not_verified', reason: 'No commitment was recorded.' };

    const stuck = outcome.commitments.find(
      ({ status, waitingFor }) =>
        status === 'waiting' && waitFor(waitingFor)?.endedBy !== 'outside',
    );
    if (!stuck || !(await unblock(stuck.id))) return outcome;
  }
}

export async function run(flags: RawFlags, text = ''): Promise<number> {
  const { task, agent, setup } = await readTask(flags, text);
  const screen = new Screen(flags.json ? process.stderr : process.stdout);
  const progress = new Progress(screen, 'task');
  const warn = (problem: string): void => progress.warn(withAdvice(problem));
  const outage = watchOutage(warn);
  const startHosting = prepareHosting(setup, { port: 0, logLevel: 'error', warn: outage.failed });

  const stopping = stopRequested();
  const isFirst = isFirstUse(setup);
  const start = await planStart(setup, task);
  const { conversation, resumed } = start;
  progress.spend = resumed?.spend.total ?? progress.spend;

  const { host, close } = await startHosting((opened) => {
    screen.line(['bold', headline(text, 300)]);
    screen.line(['dim', `${modelName(setup, agent)} in ${task.folder}, on ${opened.bus}`]);
    screen.line();
    showStart(screen, start);
    opened.subscribe((event) => event.conversation === conversation && progress.show(event));
    opened.subscribe((event) => event.type === 'spend' && outage.answered());
  });
  const stopWatching = watchStalls(host, { agent: task.agent, conversation }, warn);

  const unblock = async (commitment: string): Promise<boolean> => {
    if (!process.stdin.isTTY || !process.stderr.isTTY || !screen.isTerminal) return false;
    progress.stop();
    const isDecided = await askPerson(host, screen, commitment);
    progress.start();
    return isDecided;
  };

  let ending: Ending;
  let detail: CommitmentDetail | undefined;
  try {
    progress.start();
    const following = follow(host, task, conversation, unblock);
    ending = await Promise.race([following, outage.ending, stopping.then(() => INTERRUPTED)]);
    // The first in the conversation is the task's own. The agent may have added others.
    const [own] = await commitmentsIn(host, { agent: task.agent, conversation });
    detail = own && (await host.getCommitment({ id: own.id }));
  } finally {
    stopWatching();
    await close().finally(() => progress.stop());
  }

  const result = resultOf(ending, detail);
  if (result.verified && result.answer) progress.say(result.answer);
  showResult(screen, result);
  const hasFailed = !result.verified && result.status !== 'interrupted';
  if (hasFailed && (isFirst || outage.hasFailed())) screen.line(`  ${TRY_DOCTOR}`);
  if (flags.json) printJson({ ...result, resumed: resumed !== undefined });
  return result.verified ? 0 : 1;
}
