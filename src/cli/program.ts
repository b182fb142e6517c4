/** Every command and flag. Values are checked by the command that uses them. */

import { createRequire } from 'node:module';
import { Command } from 'commander';
import { PinholdError } from '../../host/kernel/errors.ts';
import { DEFAULT_PORT, LOG_LEVELS } from '../config/defaults.ts';
import { repeatable, runs } from './shared/define.ts';

const OPERATE = 'Operate a host, running or stopped:';

const EXAMPLES = `
Examples:
  pinhold demo
  pinhold run "make the tests pass" --check "npm test" --protect "test/**"
  pinhold commitments

Exit codes: 0 done (for run: verified), 1 not, 2 bad usage or config.`;

const WHEN_EXAMPLES = `
Examples:
  pinhold when "end of next week" --tz Europe/Berlin
  pinhold when "FREQ=WEEKLY;BYDAY=FR" --from 2027-03-05T09:00 --tz Europe/Berlin
  echo '{"phrase": "tomorrow at 3", "tz": "Asia/Tokyo"}' | pinhold when --jsonl`;

/** Their subcommands are rows of the table of operations. Each has its help, and that of `--agent`. */
const GROUPS = {
  commitments: ['see what agents owe, and decide about it', 'only this agent'],
  obligations: [
    'keep the ledger of who owes what to whom, and of recurring duties',
    'whose ledger (default: all to list, else the first agent)',
  ],
  sources: ['take up work that is assigned elsewhere, through an MCP server', 'which agent'],
} as const;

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

function addHostCommands(program: Command): void {
  program.commandsGroup('Work:');
  program
    .command('demo')
    .description('watch a false "done" get caught; needs no key')
    .action(runs(async () => (await import('./commands/demo.ts')).demo));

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
    .action(runs(async () => (await import('./commands/run.ts')).run));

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
    .action(runs(async () => (await import('./commands/chat.ts')).chat));

  program
    .command('start')
    .description('chat if a model is set up, and otherwise the demo')
    .action(runs(async () => (await import('./commands/start.ts')).start));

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
    .action(runs(async () => (await import('./doctor/doctor.ts')).doctor));

  program.commandsGroup('Host:');
  program
    .command('init')
    .description('write a starter pinhold.yaml')
    .action(runs(async () => (await import('./commands/init.ts')).init));

  program
    .command('serve')
    .description('run the host and its HTTP API')
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .option('--wait-for-data <seconds>', 'wait this long for another host to release the folder')
    .action(runs(async () => (await import('./commands/serve.ts')).serve));

  program
    .command('worker')
    .description('run sub-agent jobs for the host at --nats URL')
    .option('--role <role>', 'only this role, such as writer or verifier (repeatable)', repeatable)
    .action(runs(async () => (await import('./commands/worker.ts')).worker));
}

function addClusterCommands(program: Command): void {
  const cluster = program
    .command('cluster')
    .description('move a data folder into the cluster at --cluster URL, or out of it');

  cluster
    .command('import')
    .description('copy the folder at --data into an empty cluster')
    .option('--shards <n>', 'the most hosts that can share the work (default: 24)')
    .option('--json', 'print JSON')
    .action(runs(async () => (await import('./cluster/transfer.ts')).importData));

  cluster
    .command('export')
    .description('copy the cluster into a new folder at --data')
    .option('--snapshot', "while hosts run; the copy's agents are then stopped")
    .option('--json', 'print JSON')
    .action(runs(async () => (await import('./cluster/transfer.ts')).exportData));
}

function addGroup(program: Command, name: keyof typeof GROUPS): void {
  const [help, agentHelp] = GROUPS[name];
  program
    .command(name)
    .description(help)
    .option('--agent <id>', agentHelp)
    .option('--json', 'print JSON');
}

/** The table brings the host's code with it, so it is loaded only once a group is chosen. */
export async function fillGroup(chosen: Command): Promise<void> {
  if (chosen.name() in GROUPS) (await import('./operate/commands.ts')).addSubcommands(chosen);
}

function addOperatorCommands(program: Command): void {
  program.hook('preSubcommand', (_, chosen) => fillGroup(chosen));
  addGroup(program, 'commitments');

  program
    .command('health')
    .description('exit with 0 if the host is keeping its promises, else 1')
    .option('--json', 'print JSON')
    .action(runs(async () => (await import('./operate/health.ts')).health));

  program
    .command('backup')
    .description('copy the records while work goes on')
    .argument('<path>', 'a new folder, which then opens with --data')
    .option('--tokens', 'also the tokens that the host has made')
    .option('--workspaces', "also the agents' and commitments' workspaces")
    .option('--json', 'print JSON')
    .action(runs(async () => (await import('./operate/backup.ts')).backup));

  program
    .command('restore')
    .description('make the data folder anew from a backup')
    .argument('<backup>', 'a folder that `pinhold backup` made')
    .option('--json', 'print JSON')
    .action(runs(async () => (await import('./operate/backup.ts')).restore));

  addGroup(program, 'obligations');
}

function placed(command: Command): Command {
  return command
    .option('--agent <id>', 'which agent (default: the first with the "outside" setting)')
    .option('--conversation <name>', 'where its work is kept (default: mcp)');
}

function addMcpCommands(program: Command): void {
  placed(program.command('mcp'))
    .description('offer pins and commitments over MCP, on standard input and output')
    .option('--from <name>', 'whom the agent works for (default: operator)')
    .action(runs(async () => (await import('./mcp/mcp.ts')).mcp));

  placed(program.command('gate'))
    .description('for a stop hook: end an attempt, and exit with 2 while work is owed')
    .option('--text <answer>', "the agent's final answer (default: from standard input)")
    .option('--wait <seconds>', 'how long to wait for the verdict (default: 120)')
    .option('--json', 'print {held, text}')
    // Bad usage is exit 2 elsewhere, which here would hold the agent for ever.
    .exitOverride((error) => {
      if (error.exitCode === 0) throw error;
      throw new PinholdError('not_run', error.message.replace(/^error: /, ''));
    })
    .action(runs(async () => (await import('./mcp/gate.ts')).gate));
}

function addExploringCommands(program: Command): void {
  program
    .command('simulate')
    .description('put the host through crashes and lying models in virtual time; needs no key')
    .argument('[setup]', 'a module with your agent, fake tools and invariants')
    .option('--seed <n>', 'the same seed gives the same runs (default: 1)')
    .option('--runs <n>', 'how many runs to play (default: 100)')
    .option('--days <n>', 'how long people keep coming in each run (default: 2)')
    .option('--hosts <n>', 'run a cluster of this many hosts, with its faults too')
    .option('--jobs <n>', 'play this many runs at once; the report is the same (default: 1)')
    .option('--guarantee <name>', 'check only this guarantee (repeatable)', repeatable)
    .option('--fault <name>', 'inject only this fault, or "none" (repeatable)', repeatable)
    .option('--agent <id>', 'with --config: whose settings to use')
    .option(
      '--out <file>',
      'where to save a failure, or a replay as played (default: pinhold-replay-DIGEST.json)',
    )
    .option('--replay <file>', 'play a saved run again, and show its timeline')
    .option('--json', 'print the report as JSON, and progress on stderr')
    .action(runs(async () => (await import('./simulate/simulate.ts')).simulateCommand));

  program
    .command('eval')
    .description('compare commitments off and on, or judge your own logs; calls your model')
    .argument(
      '<tasks>',
      'a YAML or JSON file, a folder of them, or "starter" for the shipped set; with --replay, a log',
    )
    .option('--repeat <n>', 'runs of each task in each arm (default: 1)')
    .option('--only <id>', 'just this task or conversation (repeatable)', repeatable)
    .option('--concurrency <n>', 'runs at once (default: 4)')
    .option(
      '--timeout <time>',
      'the limit for one run, as in 90, 5m or 1h (default: 10m; with --replay, 1h)',
    )
    .option('--agent <id>', 'which agent of the config')
    .option('--json', 'print the result as JSON, and the report on stderr')
    .optionsGroup('To try the verifier on recorded conversations:')
    .option('--replay', "the file is a log in OpenAI's message format, as JSONL or JSON")
    .option('--rules <file>', "the agent's standing rules (default: the log's system message)")
    .option('--read <tool>', 'this tool only reads, whatever its name (repeatable)', repeatable)
    .option('--write <tool>', 'this tool writes, whatever its name (repeatable)', repeatable)
    .option('--at <time>', 'when the conversations took place, as in 2025-03-01T09:00Z')
    .option('--labels <file>', 'true or false for each id: whether the agent did well')
    .option('--baseline', 'also ask the verifier model alone, showing it everything in one call')
    .option('--baseline-model <provider:name>', 'the same, on another model')
    .action(runs(async () => (await import('./eval/eval.ts')).evalCommand));

  program
    .command('chart')
    .description('export a statechart, or list them')
    .argument('[name]', 'such as commitment or turn')
    .option('--format <format>', 'xstate, json, mermaid or svg (default: xstate)')
    .action(runs(async () => (await import('./chart/chart.ts')).chart));

  program
    .command('when')
    .description('show how a due phrase or a recurrence rule resolves')
    .argument('[phrase...]', 'such as "by Friday", or an RFC 5545 rule')
    .option('--tz <zone>', 'an IANA time zone (default: UTC)')
    .option('--from <time>', "when it was said, or the rule's start (default: now)")
    .option('--locale <tag>', 'how to read 03/04, as in en-GB')
    .option('--count <n>', 'how many occurrences of a rule to show (default: 5)')
    .option('--json', 'print the answer as JSON')
    .option('--jsonl', 'answer each line of JSON on stdin with one line')
    .addHelpText('after', WHEN_EXAMPLES)
    .action(runs(async () => (await import('./when/when.ts')).when));
}

export function buildProgram(): Command {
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

  addSharedFlags(program);
  addHostCommands(program);
  addClusterCommands(program);
  addOperatorCommands(program.commandsGroup(OPERATE));
  addMcpCommands(program.commandsGroup('For an agent that runs elsewhere:'));
  addGroup(program.commandsGroup(OPERATE), 'sources');
  addExploringCommands(program.commandsGroup('Explore:'));
  return program;
}
