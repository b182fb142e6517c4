/** An ACP agent as a runner: one process for each conversation, kept for a while between prompts. */

import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { z } from 'zod';
import { PERMISSION } from '../../../actors/features/runners/permissions.ts';
import type { Answer } from '../../../actors/features/runners/run.ts';
import { jsonSchema } from '../../../actors/kernel/json.ts';
import { MINUTE_MS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import { type Run, type Runner, RunnerUnusable } from '../runners/port.ts';
import { defineTool } from '../tools/port.ts';
import type { AcpSettings } from './options.ts';
import type { Peer } from './peer.ts';

/** Longer than a verdict and the delay before a nudge, since not every agent can resume a session. */
const IDLE_MS = 20 * MINUTE_MS;
const MOST_IDLE = 4;

const permissionTool = defineTool({
  name: PERMISSION,
  description: "A runner's request to use one of its own tools",
  effect: 'read',
  needsApproval: true,
  input: z.object({ kind: z.string(), title: z.string(), input: jsonSchema }),
  run: () => ({
    allowed: 'once, for exactly this call. The host does not see whether it is then made.',
  }),
});

/** Gives nothing if the agent died or hung over its old session. */
async function converse(peer: Peer, run: Run, argv: string[]): Promise<string | undefined> {
  // A session means something only to the same program in the same folder.
  const hash = createHash('sha256').update(JSON.stringify([argv, peer.folder]));
  const place = `${hash.digest('hex').slice(0, 12)}:`;
  const known = run.session?.startsWith(place) && run.session.slice(place.length);
  if (known && peer.has(known)) return peer.prompt(run, known, run.latest);
  if (known && (await peer.resume(known))) {
    return peer.prompt(run, known, run.latest).catch(async (error: unknown) => {
      // A history that was cut off in a tool call can be one that its model refuses for good.
      const isRefused = !peer.program.failed.aborted && !(error instanceof RunnerUnusable);
      if (isRefused) await run.keepSession('');
      throw error;
    });
  }
  if (known && peer.program.failed.aborted) return undefined;

  const session = await peer.newSession();
  await run.keepSession(place + session);
  return peer.prompt(run, session, run.prompt);
}

export function acpRunner(settings: AcpSettings): Runner {
  /** Each with the runner that started it. */
  const alive = new Map<Peer, Runner>();
  /** By conversation, the longest idle first. */
  const idle = new Map<string, { peer: Peer; timer: NodeJS.Timeout }>();

  async function stop(peer: Peer | undefined): Promise<void> {
    await peer?.program.stop();
    if (peer) alive.delete(peer);
  }

  function wake(conversation: string): Peer | undefined {
    const { peer, timer } = idle.get(conversation) ?? {};
    clearTimeout(timer);
    idle.delete(conversation);
    return peer;
  }

  function rest(conversation: string, peer: Peer): void {
    const timer = setTimeout(() => stop(wake(conversation)), IDLE_MS).unref();
    idle.set(conversation, { peer, timer });
    for (const oldest of [...idle.keys()].slice(0, -MOST_IDLE)) stop(wake(oldest));
  }

  async function peerFor({ conversation, workspace, signal }: Run, owner: Runner): Promise<Peer> {
    if (workspace === undefined)
      throw new RunnerUnusable(
        'each commitment has its own folder, and this message brought no commitment',
      );
    const rested = wake(conversation);
    if (rested?.folder === workspace && !rested.program.failed.aborted) return rested;

    // One that was stopped a moment ago may not be gone yet, and must not write beside its successor.
    await Promise.all(
      [rested, ...[...alive.keys()].filter(({ program }) => program.failed.aborted)].map(stop),
    );
    const { Peer } = await import('./peer.ts');
    signal.throwIfAborted();
    const peer = new Peer(settings, workspace);
    alive.set(peer, owner);
    return peer;
  }

  async function answer(run: Run, owner: Runner): Promise<Answer> {
    const peer = await peerFor(run, owner);
    const kill = (): void => void peer.program.stop();
    run.signal.addEventListener('abort', kill);
    try {
      run.signal.throwIfAborted();
      peer.program.resetCounts();
      const text = await converse(peer, run, settings.acp);
      if (text === undefined) return await answer({ ...run, session: undefined }, owner);
      rest(run.conversation, peer);
      return { text };
    } catch (error) {
      await stop(peer);
      throw error;
    } finally {
      run.signal.removeEventListener('abort', kill);
    }
  }

  async function stopAll(isMeant: (peer: Peer) => boolean): Promise<void> {
    for (const [conversation, { peer }] of [...idle]) if (isMeant(peer)) wake(conversation);
    await Promise.all([...alive.keys()].filter(isMeant).map(stop));
  }

  const runner: Runner = {
    // Without its arguments, which may hold a key.
    acp: { program: basename(settings.acp[0] ?? ''), allow: settings.allow },
    callsTools: false,
    silenceMs: Math.ceil(settings.silenceSeconds * SECOND_MS),
    tools: [permissionTool],
    run: (run) => answer(run, runner),
    close: () => stopAll(() => true),

    // One that stayed would not know what was said in its session while another host had the shard.
    forShard() {
      const own: Runner = {
        ...runner,
        run: (run) => answer(run, own),
        close: () => stopAll((peer) => alive.get(peer) === own),
      };
      return own;
    },
  };
  return runner;
}
