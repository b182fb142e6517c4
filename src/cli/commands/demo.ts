import { join } from 'node:path';
import { inFolder } from '../../../host/kernel/folder.ts';
import { checkFlags, type RawFlags, sharedFlagsSchema } from '../../config/flags.ts';
import { createHost, type Host } from '../../library/create-host.ts';
import { FILES, REQUEST, scriptedModel } from '../demo/script.ts';
import { Progress } from '../output/progress.ts';
import { Screen } from '../output/screen.ts';
import { resultOf, showResult } from '../run/result.ts';
import { OPERATOR } from '../run/task.ts';
import { viewerFor } from '../shared/inspect.ts';
import { createLogger } from '../shared/logger.ts';
import { stopRequested } from '../shared/signals.ts';

const BEAT_MS = 500;

async function play(host: Host, screen: Screen, progress: Progress): Promise<number> {
  screen.line(['bold', 'Pinhold demo'], ': an agent says "done" too early.');
  screen.line(['dim', 'The model is scripted. The host, its file tools and its checks are real.']);
  screen.line(['dim', `The writer and the verifier run over ${host.bus}.`]);
  screen.line();
  screen.line(['bold', 'you › '], REQUEST);

  progress.watch({ host, folder: undefined });
  host.subscribe((event) => progress.show(event));
  progress.start();
  const question = { id: 'demo', conversation: 'demo', from: OPERATOR, text: REQUEST };
  const outcome = await (await host.agent('default').ask(question)).outcome;
  await progress.stop();

  const [commitment] = outcome.commitments;
  const result = resultOf(
    outcome.status === 'verified'
      ? { status: 'verified', reason: null }
      : { status: 'not_verified', reason: 'reason' in outcome ? outcome.reason : outcome.status },
    commitment && (await host.getCommitment({ id: commitment.id })),
  );
  showResult(screen, result);
  screen.line();
  screen.line('With your own model and project:');
  screen.line(['bold', '  pinhold run "make the tests pass" --check "npm test"']);
  return result.verified ? 0 : 1;
}

/** Gets the demo's host, and a function that plays the demo on it. Both give the exit code. */
export type AroundDemo = (host: Host, play: () => Promise<number>) => Promise<number>;

export async function runDemo(flags: RawFlags, around: AroundDemo): Promise<number> {
  const checked = checkFlags(sharedFlagsSchema, flags);
  const { nats = 'auto', logLevel = 'error' } = checked;
  const viewer = await viewerFor(checked);
  const screen = new Screen(process.stdout);
  const progress = new Progress(screen, 'task');
  const stopping = stopRequested();

  let host: Host | undefined;
  return inFolder(FILES, async (folder) => {
    try {
      const opened = await createHost({
        data: join(folder, 'data'),
        agents: [{ id: 'default', workspace: join(folder, 'project') }],
        model: scriptedModel(screen.isTerminal ? BEAT_MS : 0),
        nats,
        inspect: viewer?.inspect,
        logger: createLogger(logLevel, { env: process.env }),
      });
      host = opened;
      const stopped = stopping.then(() => 1);
      if (viewer) {
        screen.line('The demo starts once the inspector is open.');
        if (await Promise.race([viewer.watched, stopped])) return 1;
      }
      return await around(opened, () => Promise.race([play(opened, screen, progress), stopped]));
    } finally {
      await progress.stop();
      await host?.close();
      await viewer?.close();
    }
  });
}

export function demo(flags: RawFlags): Promise<number> {
  return runDemo(flags, (_, run) => run());
}
