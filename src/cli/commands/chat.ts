import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { nameSchema } from '../../../actors/core/conversation/accept.ts';
import { VOICES } from '../../../actors/core/protocols/notices.ts';
import { CAPTURE } from '../../../actors/features/capture/limits.ts';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { suggest } from '../../../host/kernel/nearest.ts';
import { allOf } from '../../../host/operations/define/route.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { workerName } from '../../config/models.ts';
import { anyCase } from '../../config/schema.ts';
import { atTerminal, chooseAgent, loadSetup, rootOf } from '../../config/setup.ts';
import { connectDirectly } from '../../connectors/direct.ts';
import type { Host } from '../../library/create-host.ts';
import type { AskHandle } from '../../library/host/ask.ts';
import { TRY_DOCTOR, withAdvice } from '../output/advice.ts';
import { changesOf, showChanges } from '../output/changes.ts';
import { describeSpend } from '../output/parts.ts';
import { Progress } from '../output/progress.ts';
import { openPrompt } from '../output/prompt.ts';
import { Screen } from '../output/screen.ts';
import { table } from '../output/text.ts';
import { OPERATOR } from '../run/task.ts';
import { prepareHosting } from '../shared/hosting.ts';
import { commitmentsIn, hasRecords } from '../shared/records.ts';
import { stopRequested } from '../shared/signals.ts';
import { watchStalls } from '../shared/stalls.ts';

const POLL_MS = 50;

const flagsSchema = z.object({
  agent: z.string().optional(),
  conversation: nameSchema.default('terminal'),
  from: nameSchema.default(OPERATOR),
  voice: anyCase(z.enum(VOICES)).optional(),
});

const COMMANDS: Record<string, string> = {
  '/commitments': 'list what is owed in this conversation',
  '/stop': 'stop the work in hand',
  '/confirm': 'confirm the criteria that await your word',
  '/approve': 'allow the held call with this id',
  '/deny': 'refuse the held call with this id',
  '/share': 'show your commitment with this id to everyone here',
  '/unshare': 'take that back',
  '/link': 'join this identity to yours in another chat',
  '/clear': 'cancel open work and start afresh',
  '/spend': 'show what this chat has used',
  '/help': 'show this list',
  '/exit': 'leave; open work carries on at the next start',
};

interface Chat {
  screen: Screen;
  progress: Progress;
  ask(text: string): Promise<AskHandle>;
  /** Resolves once the replies so far have been read for promises, and any offer has been made. */
  offersMade(): Promise<void>;
}

/** No event tells of a classifier's decision, so the record is asked. */
async function untilClassified(host: Host, agent: string, conversation: string): Promise<void> {
  const giveUpAt = Date.now() + CAPTURE.classifierSeconds * SECOND_MS;
  while ('listCaptures' in host && Date.now() < giveUpAt) {
    const open = await allOf((after) => host.listCaptures({ agent, state: 'classifying', after }));
    if (!open.some((item) => item.conversation === conversation && item.mode === 'enforce')) return;
    await sleep(POLL_MS);
  }
}

/** Runs the line here if it is one of the terminal's own commands, and otherwise sends it. */
async function enter(
  chat: Chat,
  line: string,
): Promise<AskHandle | 'exit' | 'refused' | undefined> {
  const { screen, progress } = chat;
  const text = line.trim();
  const command = text.toLowerCase();
  if (text === '') return undefined;
  if (command === '/exit' || command === '/quit') return 'exit';

  if (command === '/help') {
    for (const row of table(Object.entries(COMMANDS))) screen.line(['dim', `  ${row}`]);
  } else if (command === '/spend') {
    screen.line(['dim', describeSpend(progress.spend)]);
  } else if (/^\/[a-z]+$/.test(command) && !(command in COMMANDS)) {
    progress.warn(`${text} is not a command. ${suggest(command, Object.keys(COMMANDS))}`);
    return 'refused';
  } else {
    return chat.ask(text).catch((error: unknown) => {
      if (!(error instanceof PinholdError)) throw error;
      progress.warn(`Not sent: ${error.message}`);
      return 'refused' as const;
    });
  }
  return undefined;
}

/** The prompt stays open while the agent works, so that the person can steer it or stop it. */
async function converse(chat: Chat): Promise<number> {
  const { screen, progress } = chat;
  const lines = openPrompt(screen, 'you › ');
  progress.start();

  for await (const line of lines) if ((await enter(chat, line)) === 'exit') break;
  lines.close();
  return 0;
}

/** Each line waits for the outcome of the one before. Gives 1 if any was refused or ended unverified. */
async function answerLines(chat: Chat): Promise<number> {
  let isWhole = true;

  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    if (line.trim() !== '') chat.screen.line(['bold', 'you › '], line.trim());
    const entered = await enter(chat, line);
    if (entered === 'exit') break;
    if (entered === 'refused' || (await entered?.outcome)?.status === 'not_verified')
      isWhole = false;
    // The next line may be the "yes" to an offer, which comes a little after the reply.
    await chat.offersMade();
    await chat.progress.shown();
  }
  return isWhole ? 0 : 1;
}

export async function chat(given: RawFlags): Promise<number> {
  const { conversation, from, ...flags } = checkFlags(flagsSchema, given);
  const setup = await loadSetup(given, 'host');
  const ids = setup.agents.map(({ id }) => id);
  const chosen = flags.agent ?? chooseAgent(ids, undefined);
  const voice = flags.voice ?? setup.agents.find(({ id }) => id === chosen)?.voice ?? 'plain';
  const isPlain = voice !== 'technical';
  setup.agents = setup.agents.map((one) =>
    one.id === chosen ? { ...atTerminal(one, setup), voice } : one,
  );
  const screen = new Screen(process.stdout);
  const progress = new Progress(screen, isPlain ? 'plain chat' : 'chat');
  const warn = (problem: string): void => progress.warn(withAdvice(problem));
  let hasPointed = false;
  const pointToDoctor = (): void => {
    if (!hasPointed) progress.warn(TRY_DOCTOR);
    hasPointed = true;
  };
  const onModelFailure = (problem: string): void => {
    warn(problem);
    pointToDoctor();
  };
  const isFirst = !(await hasRecords(setup));
  const startHosting = prepareHosting(setup, { port: 0, logLevel: 'error', warn: onModelFailure });

  const stopping = stopRequested();
  let agent = '';
  const { host, api, close } = await startHosting((opened) => {
    agent = chooseAgent(opened.agents, flags.agent);
    const config = setup.agents.find(({ id }) => id === agent);
    const folder = config && rootOf(config);
    const place = folder ? ` in ${folder}` : '';
    screen.line([
      'dim',
      `Agent "${agent}": ${workerName(setup, config)}${place}, on ${opened.bus}`,
    ]);
    progress.watch({ host: opened, folder });
    opened.subscribe((event) => {
      if (event.agent !== agent || event.conversation !== conversation) return;
      progress.show(event);
      if (event.type !== 'commitment' || event.status !== 'completed') return;
      progress.after(async () => showChanges(screen, await changesOf(opened, event.commitment)));
    });
  });
  const stopWatching = isPlain ? undefined : watchStalls(host, { agent, conversation }, warn);

  const showOpenWork = async (heading: string): Promise<void> => {
    const open = await commitmentsIn(host, { agent, conversation, open: true });
    for (const { key, next, title } of open)
      screen.line(['yellow', isPlain ? `Still open: ${title}` : `${heading} ${key}. ${next}`]);
    if (isPlain && open.length > 0)
      screen.line(['dim', 'To see what it needs: pinhold commitments']);
  };
  const terminal = await connectDirectly(host, 'terminal');
  const ask = async (text: string): Promise<AskHandle> => {
    const message = { id: randomUUID(), conversation, from, text };
    await terminal.say({ agent, ...message });
    // The same id finds the stored message, to follow it to its outcome.
    const asked = await host.agent(agent).ask(message);
    asked.outcome.then(
      ({ status }) => isFirst && status === 'not_verified' && pointToDoctor(),
      () => {},
    );
    return asked;
  };

  try {
    const isInteractive = process.stdin.isTTY && screen.isTerminal;
    if (isInteractive) screen.line(['dim', '/help lists the commands, and Ctrl-D leaves.']);
    if (isInteractive || given.dashboard) screen.line(['dim', 'Dashboard: '], api.signInUrl);
    await showOpenWork('Still open:');
    for (const { id } of await commitmentsIn(host, { agent, conversation, open: true }))
      progress.resume(await host.getCommitment({ id }));
    screen.line();

    const offersMade = (): Promise<void> => untilClassified(host, agent, conversation);
    const talking = (isInteractive ? converse : answerLines)({ screen, progress, ask, offersMade });
    const exitCode = await Promise.race([talking, stopping.then(() => (isInteractive ? 0 : 1))]);

    await progress.stop();
    screen.setPrompt(undefined);
    await showOpenWork('Not verified yet:');
    screen.line(['dim', describeSpend(progress.spend)]);
    return exitCode;
  } finally {
    stopWatching?.();
    await close();
  }
}
