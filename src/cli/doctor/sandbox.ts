import { commandSettingsOf, needsFullSandbox } from '../../../host/adapters/workspace/options.ts';
import { findSandbox } from '../../../host/adapters/workspace/sandbox.ts';
import type { AgentConfig } from '../../config/schema.ts';
import { rootOf } from '../../config/setup.ts';
import { fail, pass, type Result, warn } from './check.ts';

export async function trySandbox(agent: AgentConfig): Promise<Result> {
  const settings = commandSettingsOf(agent.workspace);
  const root = rootOf(agent) ?? process.cwd();
  const sandbox = await findSandbox('full', root);

  if ('program' in sandbox) {
    const works = `${sandbox.name} ran a command, and hid a file from it.`;
    if (sandbox.name === 'sandbox-exec') {
      return warn(
        `${works} Pinhold's macOS sandbox is otherwise untried.`,
        'Do not rely on it alone. Use --no-shell, or a Linux container, for work that you distrust.',
      );
    }
    return pass(`${works} The shell has ${settings.allow?.network ? 'the' : 'no'} network.`);
  }

  if (needsFullSandbox(settings))
    return fail(`${sandbox.problem} With isolation: full, no host will start.`, sandbox.fix);
  const shell = settings.allow?.unsandboxedShell
    ? 'Shell commands run with your rights, and nobody is asked.'
    : 'Each shell command needs approval.';
  const isExposed = !settings.sandbox?.length && 'problem' in (await findSandbox('secrets', root));
  const checks = isExposed ? " Checks can read the host's data and secrets." : '';
  return warn(`${sandbox.problem} ${shell}${checks}`, sandbox.fix);
}
