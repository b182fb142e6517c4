/** Every command and flag. Values are checked by the command that uses them. */

import { createRequire } from 'node:module';
import { Command } from 'commander';
import { DEFAULT_PORT, LOG_LEVELS } from '../config/defaults.ts';
import { addChartCommand } from './chart/program.ts';
import { addClusterCommands } from './cluster/program.ts';
import { addEvalCommand } from './eval/program.ts';
import { addMcpCommands } from './mcp/program.ts';
import { addGroup, addOperatorCommands } from './operate/program.ts';
import { type Action, actions, repeatable } from './shared/define.ts';
import { addSimulateCommand } from './simulate/program.ts';
import { addWhenCommand } from './when/program.ts';

const OPERATE = 'Operate a host, running or stopped:';

const EXAMPLES = `
Examples:
  pinhold demo
  pinhold run "make the tests pass" --check "npm test" --protect "test/**"
  pinhold commitments

Exit codes: 0 done (for run: verified), 1 not, 2 bad usage or config.`;

function addSharedFlags(program: Command): void {
  program
    .optionsGroup('Shared flags, before or after the command:')
    .option('--config <file>', 'YAML, JSON or a module (default: pinhold.yaml or the like, here)')
    .option('--data <dir>', 'where the host keeps its records (default: .pinhold)')
    .option('--workspace <dir>', 'the folder that agents work in (default: this one)')
    .option('--shell', 'give agents a sandboxed shell (default for run and chat)')
    .option('--no-shell', 'give them none')
    .option('--allow-network', 'let the shell use the network')
    .option(
      '--allow-unsandboxed-shell',
      'where there is no sandbox, run its commands without approval',
    )
    .option(
      '--isolation <level>',
      'of checks and declared commands: none, secrets (default) or full',
    )
    .option(
      '--model <provider:name>',
      'anthropic, openai, google, ollama or openai-compatible, and a model',
    )
    .option('--model-url <url>', "the API's base, ending in /v1, for all roles")
    .option('--model-api <api>', 'responses or chat, for openai at another address')
    .option('--context-tokens <n>', "the models' context window, for all roles")
    .option('--writer-model <provider:name>', 'the model that sets the criteria')
    .option('--verifier-model <provider:name>', 'the model that judges them')
    .option('--classifier-model <provider:name>', 'the model that spots requests and promises')
    .option('--price <input,output>', 'per million tokens; may go on with ,cached and ,cache-write')
    .option('--nats <auto|off|url>', 'the bus for sub-agents (default: auto)')
    .option(
      '--cluster <url|off>',
      'the PostgreSQL database of a cluster of hosts; needs --nats URL',
    )
    .option('--cluster-name <name>', "this host's name in its cluster (default: the machine's)")
    .option('--workers <n>', 'sub-agent jobs that this process runs at once (default: 16)')
    .option('--port <n>', `the API's port (default: ${DEFAULT_PORT} for serve, else any free one)`)
    .option(
      '--capture <mode>',
      'off, shadow or enforce: whether requests become commitments unasked',
    )
    .option('--inspect', "send every actor's transitions to Stately's hosted viewer")
    .option('--inspect-text', 'with --inspect: include message text')
    .option('--log-level <level>', `on stderr: ${LOG_LEVELS.join(', ')}`);
}

function addHostCommands(program: Command, action: Action): void {
  program.commandsGroup('Work:');
  program
    .command('demo')
    .description('watch a false "done" get caught; needs no key')
    .action(action(async () => (await import('./commands/demo.ts')).demo));

  program
    .command('run')
    .description('hold an agent to one task until it is verified')
    .argument('<task>', 'what to do, in quotes; the same task and folder resume it')
    .option('--check <command>', 'must exit with 0; run without a shell (repeatable)', repeatable)
    .option('--protect <glob>', 'files that must not change (repeatable)', repeatable)
    .option('--timeout <time>', 'stop after this long, as in 90, 10m or 2h')
    .option('--max-cost <amount>', 'stop at this cost; needs --price or prices in the config')
    .option('--acp <command>', 'have this ACP agent do the work, as in "opencode acp"')
    .option('--allow <kinds>', 'what it may do unasked: edit, execute, fetch, … or all', repeatable)
    .option('--agent <id>', 'which agent of the config')
    .option('--report <file>', 'write the criteria, verdicts and changes there, as Markdown')
    .option('--json', 'print the result as JSON, and progress on stderr')
    .action(action(async () => (await import('./commands/run.ts')).run));

  program
    .command('chat')
    .description('talk to an agent in the terminal')
    .option('--agent <id>', 'which agent of the config')
    .option('--conversation <name>', 'which conversation to carry on (default: terminal)')
    .option('--from <name>', 'who you are to the host (default: operator)')
    .option(
      '--voice <plain|technical>',
      "technical also shows criteria and verdicts (default: the agent's, else plain)",
    )
    .action(action(async () => (await import('./commands/chat.ts')).chat));

  program
    .command('start')
    .description('chat if a model is set up, and otherwise the demo')
    .action(action(async () => (await import('./commands/start.ts')).start));

  program
    .command('doctor')
    .description('try your models, the sandbox and the bus, and say how to fix what fails')
    .option('--agent <id>', 'which agent of the config')
    .option('--timeout <seconds>', 'how long to wait for the models (default: 55)')
    .option(
      '--prompt-tokens <n>',
      'the length of the prompt that tries the context (default: 10000)',
    )
    .option('--json', 'print the report as JSON')
    .action(action(async () => (await import('./doctor/doctor.ts')).doctor));

  program.commandsGroup('Host:');
  program
    .command('init')
    .description('write a starter pinhold.yaml')
    .action(action(async () => (await import('./commands/init.ts')).init));

  program
    .command('serve')
    .description('run the host and its HTTP API')
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('--wait-for-data <seconds>', 'wait this long for another host to release the folder')
    .action(action(async () => (await import('./commands/serve.ts')).serve));

  program
    .command('worker')
    .description('run sub-agent jobs for the host at --nats URL')
    .option('--role <role>', 'only this role, such as writer or verifier (repeatable)', repeatable)
    .action(action(async () => (await import('./commands/worker.ts')).worker));
}

export function buildProgram(onExit: (code: number) => void): Command {
  const { version } = createRequire(import.meta.url)('pinhold/package.json') as { version: string };
  const program = new Command('pinhold')
    .description('An agent host that holds LLM agents to their word.')
    .version(version)
    .exitOverride()
    // Errors are reported in one place, in one form.
    .configureOutput({ outputError() {} })
    .configureHelp({ showGlobalOptions: true })
    .helpCommand(false)
    .addHelpText('after', EXAMPLES);

  const action = actions(onExit);
  addSharedFlags(program);
  addHostCommands(program, action);
  addClusterCommands(program, action);
  addOperatorCommands(program.commandsGroup(OPERATE), action);
  addMcpCommands(program.commandsGroup('For an agent that runs elsewhere:'), action);
  addGroup(program.commandsGroup(OPERATE), 'sources');
  program.commandsGroup('Explore:');
  for (const add of [addSimulateCommand, addEvalCommand, addChartCommand, addWhenCommand])
    add(program, action);
  return program;
}
