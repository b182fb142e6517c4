import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openWorkspace } from '../../host/adapters/workspace/local.ts';
import { runTool } from '../../host/engine/effects/run-tool.ts';
import { systemClock } from '../../host/kernel/ports.ts';

/** A temporary folder with these files in it, removed after the test. */
export function folder(files = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'pinhold-test-')));
  onTestFinished(() => fs.rmSync(root, { recursive: true, force: true, maxRetries: 3 }));

  const at = (name) => join(root, name);
  const write = (name, content) => {
    fs.mkdirSync(dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), content);
  };
  for (const [name, content] of Object.entries(files)) write(name, content);

  return {
    root,
    at,
    write,
    read: (name) => fs.readFileSync(at(name), 'utf8'),
    has: (name) => fs.existsSync(at(name)),
    remove: (name) => fs.rmSync(at(name), { recursive: true }),
    link: (name, target) => fs.symlinkSync(target, at(name)),
  };
}

export const never = new AbortController().signal;

export const contextWith = (fields = {}) => ({
  agent: 'default',
  conversation: 'main',
  sender: 'ann',
  commitments: ['c_1'],
  idempotencyKey: 'key',
  signal: never,
  checkpoint: async () => {},
  ...fields,
});

/** Calls a workspace's tools as the host does. */
export function toolsOf(workspace) {
  const tool = (name) => workspace.tools.find((candidate) => candidate.name === name);
  const outcome = (name, args = {}, context = {}) =>
    runTool(systemClock, tool(name), args, contextWith(context));
  /** The result, or a rejection with the reason why there is none. */
  const use = async (...call) => {
    const { status, result, error, reason } = await outcome(...call);
    if (status !== 'succeeded') throw new Error(error?.message ?? reason);
    return result;
  };
  return { workspace, tool, outcome, use };
}

/** A shared workspace that holds the host's data folder and one secret. */
export async function sharedWorkspace(files = {}, options = {}) {
  const made = folder(files);
  const host = { data: made.at('.pinhold'), secrets: [made.at('pinhold.yaml')] };
  return { ...made, ...toolsOf(await openWorkspace({ root: made.root, ...options }, host)) };
}

export const node = (program) => [process.execPath, '-e', program];
