/** The host runs an exact check for itself. That does not count as a write. */

import { blockOn } from '../../../actors/core/agent/block.ts';
import { outputOfWork } from '../../../actors/core/prompts/output.ts';
import { checkProblem } from '../../../actors/core/protocols/check-problem.ts';
import type {
  CommitmentContext,
  CommitmentEvent,
} from '../../../actors/core/protocols/commitment.ts';
import { readDocument } from '../../../actors/kernel/documents.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { clip, headline, wellFormed } from '../../../actors/kernel/text.ts';
import {
  type Check,
  decideCheck,
  describeCheck,
  type FunctionCheck,
  isCommand,
} from '../../../actors/pins/checks.ts';
import type { Finding } from '../../../actors/pins/verdicts.ts';
import { checkResultSchema } from '../../adapters/tools/check-function.ts';
import { messageOf } from '../../kernel/errors.ts';
import type { Core } from '../core.ts';
import type { Task } from '../loop/outbox.ts';
import { readTool, withinTime } from './run-tool.ts';
import { toolContext } from './tools.ts';

export interface CheckOutcome extends Pick<Finding, 'status' | 'evidence' | 'retry'> {
  /** The check gave no answer of its own, so a later pass does not contradict it. */
  isOutage?: true;
  /** It passed on what the tool looked at, and the tool skipped something. */
  isPartial?: true;
}

export const NO_WORKSPACE: CheckOutcome = {
  status: 'unknown',
  evidence: 'The agent no longer has a workspace.',
};

/** Room for the count with which a test runner ends. */
const PASSED_CHARACTERS = 400;

function lastLines(output: string, characters: number): string {
  if (output.length <= characters) return output;
  return `[… its start is left out …]\n${wellFormed(output.slice(-characters))}`;
}

export function commitmentOf({ loop }: Core, { row }: Task, id: string): CommitmentContext {
  return must(loop.view(row.agent).peek('commitment', id), `Commitment ${id}`).context;
}

async function callFunction(
  core: Core,
  task: Task,
  commitment: CommitmentContext,
  check: FunctionCheck,
): Promise<CheckOutcome> {
  const { id } = commitment;
  const [agent, view] = [core.agent(task.row.agent), core.loop.view(task.row.agent)];
  const what = `Checked that ${headline(describeCheck(check), 400)}`;
  const {
    idempotencyKey: _key,
    checkpoint: _checkpoint,
    ...around
  } = toolContext(core, task, commitment, [id]);
  const said = { answer: readDocument(view, id, 'answer')?.text, output: outputOfWork(view, id) };

  try {
    const decide = agent.checkFunctions.get(check.function);
    if (!decide) throw new Error(checkProblem(agent, check));
    const { data } = checkResultSchema.safeParse(
      await withinTime(core.clock, {}, task.signal, (signal) =>
        decide(structuredClone(check.args), { ...around, ...structuredClone(said), signal }),
      ),
    );
    if (!data) throw new Error('it must return a boolean or {pass, evidence?}');

    const { pass, evidence = pass ? 'it does' : 'it does not' } = data;
    return { status: pass ? 'pass' : 'fail', evidence: `${what}; ${clip(evidence, 3_000)}` };
  } catch (error) {
    const evidence = `${what}; the function failed: ${clip(messageOf(error), 1_000)}`;
    return { status: 'unknown', evidence, isOutage: true };
  }
}

export async function runCheck(
  core: Core,
  task: Task,
  commitment: CommitmentContext,
  check: Check,
): Promise<CheckOutcome> {
  await task.whenHeld();
  if ('function' in check) return callFunction(core, task, commitment, check);
  const agent = core.agent(task.row.agent);
  const what = headline(describeCheck(check), 400);

  if (isCommand(check)) {
    if (!agent.workspace) return NO_WORKSPACE;
    const { exitCode, output } = await agent.workspace
      .of(commitment.id)
      .runCommand(check, task.signal);
    if (exitCode === 0)
      return {
        status: 'pass',
        evidence: `${what}.\n${lastLines(output, PASSED_CHARACTERS)}`.trim(),
      };
    const tail = lastLines(output, 3_000);
    const ended = exitCode === null ? 'it gave no exit code' : `it exited with ${exitCode}`;
    return {
      status: 'fail',
      evidence: `Checked that ${what}; ${ended}:\n${tail}`.trim(),
    };
  }

  const problem = checkProblem(agent, check);
  const tool = agent.implementations.get(check.tool);
  if (problem || !tool)
    return { status: 'unknown', evidence: `The check cannot run: ${problem}`, isOutage: true };

  const outcome = await readTool(
    core.clock,
    tool,
    check.args,
    toolContext(core, task, commitment, [commitment.id]),
  );
  if (outcome.status !== 'succeeded') {
    const reason = outcome.status === 'failed' ? outcome.error.message : outcome.reason;
    return {
      status: 'fail',
      evidence: `Checked that ${what}; the tool failed: ${clip(reason, 1_000)}`,
      isOutage: true,
    };
  }
  // The agent writes a poll's check itself, and could guess at what is hidden from it.
  const { result, cut } = task.row.effect.kind === 'poll' ? outcome.shown : outcome;
  if (cut)
    return {
      status: 'unknown',
      evidence: `Checked that ${what}; the result was too large and was cut.`,
    };

  const { passed, inDoubt, ...decided } = decideCheck(
    check,
    result,
    outcome.shown.result,
    outcome.gaps,
  );
  if (inDoubt) return { status: 'unknown', ...decided };
  return { status: passed ? 'pass' : 'fail', ...decided };
}

export async function poll(core: Core, task: Task<'poll'>): Promise<CommitmentEvent> {
  const { agent, actor, effect } = task.row;

  const isHeld = blockOn(core.loop.view(agent)) !== undefined;
  const decided = isHeld
    ? undefined
    : await runCheck(core, task, commitmentOf(core, task, actor), effect.check);
  return { type: 'polled', passed: decided?.status === 'pass' };
}
