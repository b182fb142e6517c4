/** Tools, steps and folders that tests of the host share. */

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../../src/index.ts';
import { openHost } from '../../src/library/create-host.ts';
import { call, toolResults } from '../support/script.ts';

/** A tool that takes any object, and whose `run` is a spy. */
export const spyTool = (name, effect, { run = () => ({ ok: true }), ...fields } = {}) =>
  defineTool({
    name,
    description: `The ${name} tool`,
    effect,
    input: z.looseObject({}),
    run: vi.fn(run),
    ...fields,
  });

export const waitOn = (reason, fields, key = 'job') => call('wait_on', { key, reason, ...fields });

/** The codes of the refusals that the agent's latest request shows. */
export const refusals = ({ model }) =>
  toolResults(model.requests.agent.at(-1)).flatMap((result) => result?.error?.code ?? []);

/** Kills a rig's host, and lets `act` operate on its store as a command does when no host runs. */
export async function whileStopped(rig, agent, act) {
  rig.kill();
  const { host } = await openHost(
    { data: ':memory:', model: rig.model, agents: [{ id: 'default', ...agent }] },
    { store: rig.store, clock: rig.clock, bus: null },
  );
  await act(host);
  await host.close();
}

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'pinhold-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
