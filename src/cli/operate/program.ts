/** The operator's commands and their flags. */

import type { Command } from 'commander';
import { type Action, subcommands } from '../shared/define.ts';

const ID = ['<id>', "a commitment's id, or its key"] as const;
const RECEIPT = ['<receipt>', "the call's id, from the notice or from show"] as const;
const AGENT = ['<id>', "the agent's id"] as const;

export function attributed(command: Command): Command {
  return command
    .option('--by <name>', 'who decides, for the history (default: operator)')
    .option('--reason <text>', 'why, for the history and the agent');
}

export function versioned(command: Command): Command {
  return attributed(command).option(
    '--expect-version <n>',
    'change nothing unless it is still at this version (default: the current one)',
  );
}

function addViews(parent: Command, action: Action): void {
  const add = subcommands(parent, action, async () => (await import('./views.ts')).handlers);
  add('list', 'open and closed commitments, with what happens next (the default)')
    .option('--open', 'leave out the closed ones')
    .option('--status <status>', 'only those with this status');
  add('show', 'criteria, verdicts, tool calls, history, spend and next step').argument(...ID);
  add('calls', 'tool calls that await approval, or whose result is unknown');
}

function addDecisions(parent: Command, action: Action): void {
  const add = subcommands(parent, action, async () => (await import('./decisions.ts')).handlers);
  const decision: typeof add = (name, description) => versioned(add(name, description));

  decision('resume', 'set it going again, within its grant').argument(...ID);
  add('answer', 'answer the question that it is waiting on')
    .argument(...ID)
    .argument('<answer>')
    .option('--by <name>', 'who answers (default: operator)')
    .option('--expect-version <n>', 'change nothing unless it is still at this version');
  decision('raise', 'raise its allowance to new totals, or move its deadline')
    .argument(...ID)
    .option('--attempts <n>', 'attempts in all')
    .option('--calls <n>', 'model calls in all')
    .option('--tokens <n>', 'tokens in all')
    .option('--cost <amount>', 'money in all; needs prices')
    .option('--deadline <time>', 'such as 2h, Friday or 2031-03-04');
  decision('attest', 'confirm the criteria that are left to an operator')
    .argument(...ID)
    .option('--criterion <id>', 'only this one')
    .option('--reject', 'they are not met');
  decision('cancel', 'cancel it, and stop its work').argument(...ID);
  decision('close', 'close it as incomplete').argument(...ID);
  decision('approve', 'let a held tool call run, once').argument(...RECEIPT);
  decision('deny', 'refuse a held tool call').argument(...RECEIPT);
  decision('record-result', 'say whether a write with an unknown result took effect')
    .argument(...RECEIPT)
    .option('--happened', 'it did')
    .option('--not-happened', 'it did not')
    .option('--result <json>', 'what it gave, for the agent');
  add('signal', 'wake the commitments that wait on a signal')
    .argument('<name>')
    .option('--by <name>', 'who sends it (default: operator)');
}

function addAgents(parent: Command, action: Action): void {
  const load = async () => (await import('./agents.ts')).handlers;
  const agent = parent.command('agent').description('list, make, change and disable agents');
  const add = subcommands(agent, action, load);
  const settings = 'such as allowance.calls=900; null puts one back to the config';

  add('list', 'every agent with its state (the default)');
  add('show', "an agent's state and settings").argument(...AGENT);
  attributed(add('create', 'make an agent with the models and tools of a configured one'))
    .argument(...AGENT)
    .argument('[name=value...]', settings)
    .option('--like <id>', 'which one (default: the first)');
  versioned(add('set', "change an agent's settings"))
    .argument(...AGENT)
    .argument('<name=value...>', settings)
    .option('--pending-work <resume|start-fresh>', 'for paused work, on commitments=true');
  versioned(add('disable', 'keep it from calling models and tools')).argument(...AGENT);
  versioned(add('enable', 'let it work again')).argument(...AGENT);
  attributed(add('resume', 'carry on after its credentials were refused')).argument(...AGENT);
  attributed(add('clear-pending', 'cancel all of its open work')).argument(...AGENT);

  const addToHost = subcommands(parent, action, load);
  attributed(addToHost('stop', 'keep every agent from calling models and tools'));
  attributed(addToHost('go', 'lift that stop'));
}

function addDeliveries(parent: Command, action: Action): void {
  const group = parent.command('deliveries').description('messages to outside platforms');
  const add = subcommands(group, action, async () => (await import('./deliveries.ts')).handlers);

  add('list', 'messages with how far they got (the default)').option(
    '--state <state>',
    'only these',
  );
  attributed(add('confirm', 'an uncertain one did arrive')).argument('<id>');
  attributed(add('resend', 'send it again')).argument('<id>');
  attributed(add('discard', 'give up on it')).argument('<id>');
}

export function addOperatorCommands(program: Command, action: Action): void {
  const commitments = program
    .command('commitments')
    .description('see what agents owe, and decide about it')
    .option('--agent <id>', 'only this agent')
    .option('--json', 'print JSON');
  for (const add of [addViews, addDecisions, addAgents, addDeliveries]) add(commitments, action);

  program
    .command('health')
    .description('exit with 0 if the host is keeping its promises, else 1')
    .option('--json', 'print JSON')
    .action(action(async () => (await import('./health.ts')).health));

  program
    .command('backup')
    .description('copy the records while work goes on')
    .argument('<path>', 'a new folder, which then opens with --data')
    .option('--json', 'print JSON')
    .action(action(async () => (await import('./backup.ts')).backup));
}
