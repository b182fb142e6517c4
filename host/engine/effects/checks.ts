/** The host looks for itself: baselines, exact checks and polls. None of this counts as a write. */

import { blockOn } from '../../../actors/core/agent/block.ts';
import { checkProblem } from '../../../actors/core/protocols/check-problem.ts';
import type {
  CommitmentContext,
  CommitmentEvent,
} from '../../../actors/core/protocols/commitment.ts';
import type { TurnEvent } from '../../../actors/core/protocols/turn.ts';
import type { VerificationEvent } from '../../../actors/core/protocols/verification.ts';
import { readDocument, writeDocument } from '../../../actors/kernel/documents.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { clip, headline } from '../../../actors/kernel/text.ts';
import type { Criterion } from '../../../actors/pins/cards.ts';
import { type Check, decideCheck, describeCheck, isCommand } from '../../../actors/pins/checks.ts';
import { cardOf, requestOf } from '../../../actors/pins/stored.ts';
import type { Finding } from '../../../actors/pins/verdicts.ts';
import type { Comparison } from '../../adapters/workspace/port.ts';
import type { Core } from '../core.ts';
import type { Runner, Task } from '../loop/outbox.ts';
import { readTool } from './run-tool.ts';
import { toolContext } from './tools.ts';

type Decided = Pick<Finding, 'status' | 'evidence' | 'retry'>;

const NO_WORKSPACE: Decided = {
  status: 'unknown',
  evidence: 'The agent no longer has a workspace.',
};

function commitmentOf({ loop }: Core, { row }: Task, id: string): CommitmentContext {
  return must(loop.view(row.agent).peek('commitment', id), `Commitment ${id}`).context;
}

async function runCheck(
  core: Core,
  task: Task,
  commitment: CommitmentContext,
  check: Check,
): Promise<Decided> {
  const agent = core.agent(task.row.agent);
  const what = headline(describeCheck(check), 400);

  if (isCommand(check)) {
    if (!agent.workspace) return NO_WORKSPACE;
    const { exitCode, output } = await agent.workspace
      .of(commitment.id)
      .runCommand(check, task.signal);
    if (exitCode === 0) return { status: 'pass', evidence: `${what}.` };
    const ended = exitCode === null ? 'it gave no exit code' : `it exited with ${exitCode}`;
    return {
      status: 'fail',
      evidence: `Checked that ${what}; ${ended}:\n${output.slice(-3_000)}`.trim(),
    };
  }

  const problem = checkProblem(agent, check);
  const tool = agent.implementations.get(check.tool);
  if (problem || !tool) return { status: 'unknown', evidence: `The check cannot run: ${problem}` };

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
    };
  }
  // The agent writes a poll's check itself, and could guess at what is hidden from it.
  const { result, cut } = task.row.effect.kind === 'poll' ? outcome.shown : outcome;
  if (cut)
    return {
      status: 'unknown',
      evidence: `Checked that ${what}; the result was too large and was cut.`,
    };

  const { passed, evidence } = decideCheck(check, result, outcome.shown.result);
  return { status: passed ? 'pass' : 'fail', evidence };
}

/** Nothing, where the guard is for a model to judge from the diff. */
function decideGuard(
  guard: Criterion['guard'],
  comparison: Comparison | undefined,
): Decided | undefined {
  if (!comparison) return NO_WORKSPACE;
  const { touched, diff } = comparison;

  if (guard === 'integrity') {
    return diff === ''
      ? { status: 'pass', evidence: 'Nothing in the workspace has changed.' }
      : undefined;
  }
  if (touched.length === 0) return { status: 'pass', evidence: 'No protected file has changed.' };
  return {
    status: 'fail',
    evidence: `Put these protected files back as they were: ${clip(touched.join(', '), 2_000)}`,
    // The agent may have no other way to learn what they held. Tests come first in the diff.
    retry: `Undo their part of these changes:\n${diff.slice(0, 8_000)}`,
  };
}

/** Without a baseline no turn got as far as a tool, so nothing has changed. */
async function compare(
  core: Core,
  { row }: Task,
  commitment: string,
): Promise<Comparison | undefined> {
  const { workspace } = core.agent(row.agent);
  const baseline = readDocument(core.store, commitment, 'baseline');
  if (baseline === undefined) return workspace && { touched: [], diff: '' };
  return workspace?.of(commitment).compare(baseline, requestOf(core.store, commitment).protect);
}

export function inspectRunner(core: Core): Runner {
  return async (task) => {
    const { agent, actor } = task.row;
    const { commitment: id } = must(
      core.loop.view(agent).peek('verification', actor),
      'The verification',
    ).context;
    const commitment = commitmentOf(core, task, id);
    const { criteria } = cardOf(core.store, id);
    const hasGuards = criteria.some(({ guard }) => guard);

    // Compared on both sides of the commands: one could change a protected file, or put one back.
    const before = hasGuards ? await compare(core, task, id) : undefined;
    const findings: Finding[] = [];
    for (const { id: criterion, check } of criteria) {
      if (check)
        findings.push({
          id: criterion,
          ...(await runCheck(core, task, commitment, check)),
          by: 'host',
        });
    }
    const mayHaveMoved =
      criteria.some(({ guard }) => guard === 'protected') &&
      criteria.some(({ check }) => isCommand(check));
    const after = mayHaveMoved ? await compare(core, task, id) : before;
    const comparison = before && {
      diff: before.diff,
      touched: [...new Set([...before.touched, ...(after?.touched ?? [])])],
    };

    for (const { id: criterion, guard } of criteria) {
      const decided = guard && decideGuard(guard, comparison);
      if (decided) findings.push({ id: criterion, ...decided, by: 'host' });
    }

    const needsDiff = criteria.some(({ guard }) => guard === 'integrity');
    const event: VerificationEvent = {
      type: 'inspected',
      findings,
      diff: (needsDiff && comparison?.diff) || '',
    };
    await task.report(event);
  };
}

export function baselineRunner(core: Core): Runner {
  return async (task) => {
    const { agent, effect } = task.row;
    if (effect.kind !== 'baseline') return;
    const { commitment } = effect;

    const owner = commitmentOf(core, task, commitment);
    const baseline = await core
      .agent(agent)
      .workspace?.of(commitment)
      .baseline(requestOf(core.store, commitment).protect);
    if (baseline !== undefined) {
      await task.update('baseline', (step) => {
        const isFirst = step.count('documents', { owner: commitment, kind: 'baseline' }) === 0;
        if (isFirst) writeDocument(step, owner, 'baseline', baseline);
      });
    }
    const event: TurnEvent = { type: 'baseline.taken', commitment };
    await task.report(event);
  };
}

export function pollRunner(core: Core): Runner {
  return async (task) => {
    const { agent, actor, effect } = task.row;
    if (effect.kind !== 'poll') return;

    const isHeld = blockOn(core.loop.view(agent)) !== undefined;
    const decided = isHeld
      ? undefined
      : await runCheck(core, task, commitmentOf(core, task, actor), effect.check);
    const event: CommitmentEvent = { type: 'polled', passed: decided?.status === 'pass' };
    await task.report(event);
  };
}
