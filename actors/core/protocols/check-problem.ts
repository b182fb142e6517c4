import type { AgentConfig } from '../../kernel/transaction.ts';
import { type Check, isCommand } from '../../pins/checks.ts';

/** The tools that the host may run by itself: they only read, and need nobody's approval. */
export function lookingTools({ tools }: AgentConfig): string[] {
  return [...tools]
    .filter(([, tool]) => tool.effect === 'read' && !tool.guarded && !tool.spec.provider)
    .map(([name]) => name);
}

/** Why the host could not run this check, if it could not. */
export function checkProblem(config: AgentConfig, check: Check): string | undefined {
  if (isCommand(check)) return config.commandProblem(check.command);
  if ('function' in check) {
    if (config.checkFunctions.has(check.function)) return undefined;
    const names = [...config.checkFunctions.keys()].join(', ') || 'none';
    return `"${check.function}" is not among the agent's checkFunctions. There are: ${names}.`;
  }

  const { tool, args } = check;
  const usable = lookingTools(config);
  if (!usable.includes(tool)) {
    const instead =
      usable.length > 0
        ? `Use one of: ${usable.join(', ')}.`
        : 'There are none; leave the check out.';
    return `"${tool}" is not a read-only tool of this agent. ${instead}`;
  }
  const problem = config.tools.get(tool)?.problemWith(args);
  return problem && `the args for ${tool} are wrong: ${problem}`;
}
