/** Runs a card's exact checks, compares the workspace, and binds what was found to its state. */

import { needsDiff } from '../../../actors/core/commitment/evidence.ts';
import type { CommitmentContext } from '../../../actors/core/protocols/commitment.ts';
import type { VerificationEvent } from '../../../actors/core/protocols/verification.ts';
import { hasBaseline, keepDiff } from '../../../actors/core/tables/baselines.ts';
import { readDocument, writeDocument } from '../../../actors/kernel/documents.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { clip, headline } from '../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import { type Criterion, inForce } from '../../../actors/pins/cards.ts';
import { type Check, describeCheck, isCommand } from '../../../actors/pins/checks.ts';
import { cardOf, requestOf, standingObjections } from '../../../actors/pins/stored.ts';
import type { Finding } from '../../../actors/pins/verdicts.ts';
import type { Comparison, Workspace } from '../../adapters/workspace/port.ts';
import type { CheckRun } from '../../adapters/workspace/run-check.ts';
import { digestOf, type Fingerprints, STAMP } from '../../adapters/workspace/state.ts';
import type { Core } from '../core.ts';
import type { Task } from '../loop/outbox.ts';
import {
  endedUpTo,
  foreignChanges,
  forgetSeen,
  keepSeen,
  lastSeen,
  movedNames,
  packSeen,
  touchedBy,
} from './authorship.ts';
import { storeBaseline } from './baseline.ts';
import { type CheckOutcome, commitmentOf, NO_WORKSPACE, runCheck } from './checks.ts';
import { standingOf } from './flaky.ts';

const OWNER = Symbol();

declare module '../../../actors/kernel/documents.ts' {
  interface Documents {
    /** The host's latest runs of a commitment's checks. The agent's own are in its receipts. */
    check_runs: Document<(CheckRun & { ordinal: number })[], typeof OWNER>;
  }
}

/** Runs of the checks in one inspection, while the files keep changing under them. */
const ROUNDS = 3;
/** Passes in a row that clear a check which has failed on the same files. */
const STEADY_PASSES = 5;
const RUNS_KEPT = 200;

const FLAKY: CheckOutcome = {
  status: 'unknown',
  evidence:
    'It is flaky: it has both failed and passed with nothing changed, so it proves nothing.',
  retry: `Find the cause and fix it. If it depends on something that takes time, wait for that; it must then pass ${STEADY_PASSES} times in a row.`,
};

/** One commitment, as an inspection sees it. */
interface Subject {
  core: Core;
  task: Task;
  reader: AgentReader;
  commitment: CommitmentContext;
  criteria: Criterion[];
  workspace: Workspace | undefined;
  hasCommands: boolean;
  hasGuards: boolean;
  /** Its calls up to this ordinal had ended when the inspection began. */
  ordinal: number;
}

function subjectOf(core: Core, task: Task): Subject {
  const { agent, actor } = task.row;
  const reader = core.loop.view(agent);
  const id = must(reader.peek('verification', actor), 'The verification').context.commitment;
  const criteria = inForce(cardOf(reader, id));
  return {
    ...{ core, task, reader, criteria },
    commitment: commitmentOf(core, task, id),
    workspace: core.agent(agent).workspace?.of(id),
    hasCommands: criteria.some(({ check }) => isCommand(check)),
    ordinal: endedUpTo(reader, id),
    hasGuards: criteria.some(({ guard }) => guard) || needsDiff(reader, id),
  };
}

async function scan({ workspace, hasGuards }: Subject): Promise<Fingerprints> {
  return (await workspace?.scan(hasGuards ? 'content' : 'stamp')) ?? new Map();
}

async function compare(
  { reader, workspace, commitment }: Subject,
  byproducts: ReadonlySet<string>,
): Promise<Comparison | undefined> {
  const baseline = readDocument(reader, commitment.id, 'baseline');
  if (baseline === undefined) return undefined;
  return workspace?.compare(baseline, requestOf(reader, commitment.id).protect, byproducts);
}

async function touchedNow({ reader, workspace, commitment, criteria }: Subject): Promise<string[]> {
  if (!criteria.some(({ guard }) => guard === 'protected')) return [];
  const baseline = readDocument(reader, commitment.id, 'baseline');
  if (baseline === undefined || !workspace) return [];
  return workspace.touched(baseline, requestOf(reader, commitment.id).protect);
}

/** A command or a diff may depend on any file. Other work depends on those that its card or its calls name. */
function bearingOn(
  { reader, commitment, criteria, hasCommands }: Subject,
  names: string[],
): string[] {
  if (hasCommands || needsDiff(reader, commitment.id) || names.length === 0) return names;
  const calls = reader
    .find('commitment_turns', { commitment: commitment.id })
    .flatMap(({ turn }) => reader.find('receipts', { turn }))
    .map(({ tool, args, result }) => [args, tool === 'list_files' ? null : result]);
  const mentions = JSON.stringify([criteria, calls]);
  return names.filter((name) => mentions.includes(JSON.stringify(name).slice(1, -1)));
}

/** Nothing, where the guard is for a model to judge from the diff. */
function decideGuard(guard: Criterion['guard'], comparison?: Comparison): CheckOutcome | undefined {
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
    evidence: `Put these protected files back as they were before any unverified work: ${clip(touched.join(', '), 2_000)}`,
    // The agent may have no other way to learn what they held. Tests come first in the diff.
    retry: `Undo their part of these changes:\n${clip(diff, 8_000)}`,
  };
}

/** Also gives what to put on record: a flaky check has both passed and failed. */
async function trustedCheck(
  { core, task, reader, commitment, hasCommands }: Subject,
  check: Check,
  files: Fingerprints,
  isRerun: boolean,
): Promise<[CheckOutcome, boolean[]]> {
  const run = (): Promise<CheckOutcome> => runCheck(core, task, commitment, check);
  const decided = await run();
  if (decided.status !== 'pass') return [decided, decided.isOutage ? [] : [false]];

  const standing = await standingOf(reader, commitment.id, check, hasCommands ? files : undefined);
  const what = headline(describeCheck(check), 400);
  const flaky = { ...FLAKY, evidence: `Checked that ${what}. ${FLAKY.evidence}` };
  if (standing === 'flaky') return [flaky, [true]];
  // A round is run again only if all its checks passed, so this one has had its passes in a row.
  const isInDoubt = standing === 'suspect' && !isRerun;
  for (let passes = 1; isInDoubt && passes < STEADY_PASSES; passes++) {
    if ((await run()).status !== 'pass') return [flaky, [true, false]];
  }
  return [decided, [true]];
}

function findingOf(id: string, { status, evidence, retry }: CheckOutcome): Finding {
  return { id, status, evidence, ...(retry && { retry }), by: 'host' };
}

interface Round {
  findings: Finding[];
  /** The criteria whose checks passed on part of what they are about. */
  partial: string[];
  diff: string;
  after: Fingerprints;
}

async function runRound(
  subject: Subject,
  before: Fingerprints,
  byproducts: ReadonlySet<string>,
  isRerun: boolean,
): Promise<Round> {
  const { task, reader, commitment, criteria, hasCommands, hasGuards } = subject;
  // Compared on both sides of the commands: one could change a protected file, or put one back.
  const first = hasGuards ? await compare(subject, byproducts) : undefined;
  const state = hasCommands ? await digestOf(before) : '';

  const findings: Finding[] = [];
  const partial: string[] = [];
  const results: Omit<CheckRun, 'workspaceHashes'>[] = [];
  for (const { id, check } of criteria) {
    if (!check) continue;
    const [decided, passes] = await trustedCheck(subject, check, before, isRerun);
    findings.push(findingOf(id, decided));
    if (decided.isPartial) partial.push(id);
    results.push(...passes.map((passed) => ({ check: describeCheck(check), passed })));
  }

  const after = findings.length > 0 || hasGuards ? await scan(subject) : before;
  const touched = hasCommands ? await touchedNow(subject) : [];
  const comparison = first && { ...first, touched: [...new Set([...first.touched, ...touched])] };
  for (const { id, guard } of criteria) {
    const decided = guard && decideGuard(guard, comparison);
    if (decided) findings.push(findingOf(id, decided));
  }

  const earlier = readDocument(reader, commitment.id, 'check_runs') ?? [];
  // Checks that have only ever passed leave nothing to remember.
  if (earlier.length > 0 || hasCommands || results.some(({ passed }) => !passed)) {
    const end = hasCommands ? await digestOf(after) : '';
    await task.update('checked', (step) => {
      const runs = results.map((result, index) => ({
        ...result,
        workspaceHashes: [index === 0 ? state : end, end] as CheckRun['workspaceHashes'],
        ordinal: step.nextOrdinal(),
      }));
      writeDocument(step, OWNER, commitment, 'check_runs', [...earlier, ...runs].slice(-RUNS_KEPT));
    });
  }
  return { findings, partial, diff: first?.diff ?? '', after };
}

function listed(names: Iterable<string>): string {
  return headline([...names].filter((name) => !name.endsWith('/')).join(', '), 1_000);
}

/**
 * Nothing on disk says whether a check wrote a file or somebody else did meanwhile. So checks that
 * pass while a source changes run again, and what changes each time is taken to be their own.
 */
async function inspect(subject: Subject, start: Fingerprints): Promise<Round & { moved?: string }> {
  const { task, reader, commitment, hasCommands, hasGuards, workspace } = subject;
  const seen = await lastSeen(reader, commitment.id);
  const foreign =
    seen && hasGuards ? await foreignChanges(reader, commitment.id, seen, start) : undefined;
  const byproducts = seen?.byproducts ?? new Set<string>();
  const written = new Set<string>();
  const done = { agent: reader.agent, status: 'succeeded' } as const;

  let before = start;
  for (let round = 1; ; round++) {
    const [last] = reader.find('receipts', done, { newestFirst: true, limit: 1 });
    const result = await runRound(subject, before, byproducts, round > 1);
    const { after, findings } = result;

    const moved = await movedNames(before, after);
    const calls = moved.length > 0 ? reader.find('receipts', done, { after: last?.ordinal }) : [];
    const byTools = touchedBy(calls);
    const isOutput = (name: string): boolean =>
      byproducts.has(name) ||
      (after.get(name) ?? before.get(name) ?? '').startsWith(STAMP) ||
      (round > 1 && !before.has(name));
    const isDisturbed = (name: string): boolean => !hasCommands || byTools(name) || !isOutput(name);
    const disturbed = (hasCommands ? moved : bearingOn(subject, moved)).filter(isDisturbed);

    for (const name of hasCommands ? moved : []) {
      if (byTools(name)) continue;
      byproducts.add(name);
      written.add(name);
      foreign?.delete(name);
    }

    const isStable = disturbed.length === 0 || findings.some(({ status }) => status !== 'pass');
    before = after;
    if (!isStable && round < ROUNDS) continue;

    // Where checks decide everything at once, no time passes in which a file could change.
    if (workspace && (result.partial.length > 0 || mayAwaitOthers(subject))) {
      const gzip = await packSeen(after, byproducts, foreign);
      await task.update('workspace_seen', (step) => {
        const state = { ordinal: subject.ordinal, attempts: commitment.attempts, gzip };
        keepSeen(step, commitment, state);
      });
    }
    const note = listed(written) && `\n\n[While the checks ran, these changed: ${listed(written)}]`;
    const diff = result.diff && result.diff + note;
    return { ...result, diff, ...(!isStable && { moved: listed(disturbed) }) };
  }
}

function mayAwaitOthers({ reader, commitment, criteria }: Subject): boolean {
  return (
    criteria.some(({ check }) => !check) || standingObjections(reader, commitment.id).length > 0
  );
}

export async function inspectWork(core: Core, task: Task): Promise<VerificationEvent> {
  const subject = subjectOf(core, task);
  const { id } = subject.commitment;
  // Work that no turn has begun can be judged as it stands, and so on what earlier work left.
  if (subject.hasGuards && !hasBaseline(subject.reader, id)) await storeBaseline(core, task, id);
  const { findings, partial, diff, moved } = await inspect(subject, await scan(subject));

  const isJudged =
    subject.criteria.some(({ guard }) => guard === 'integrity') || needsDiff(subject.reader, id);
  if (diff !== '' && isJudged) {
    const owner = { id: task.row.actor, origin: subject.commitment.origin };
    await task.update('diff', (step) => keepDiff(step, owner, diff));
  }
  return { type: 'inspected', findings, partial, ...(moved && { moved }) };
}

interface Confirmation {
  findings: Finding[];
  moved?: string;
}

/** A scan leaves volatile files out, but one may be protected, or be what a check reads. */
async function confirmUnscanned(subject: Subject, now: Fingerprints): Promise<Confirmation> {
  const touched = await touchedNow(subject);
  if (touched.length > 0) return { findings: [], moved: listed(touched) };

  const findings: Finding[] = [];
  for (const { id, check } of subject.criteria) {
    if (!check || !('tool' in check)) continue;
    if (typeof check.args.path !== 'string' || now.has(check.args.path)) continue;
    const decided = await runCheck(subject.core, subject.task, subject.commitment, check);
    if (decided.status !== 'pass') findings.push(findingOf(id, decided));
  }
  return { findings };
}

/** A change that the verifier would care about voids its verdict. Any other has the checks run again. */
async function confirm(subject: Subject): Promise<Confirmation> {
  const seen = await lastSeen(subject.reader, subject.commitment.id);
  const now = await scan(subject);
  const names = await movedNames(seen?.files ?? new Map(), now);
  const moved = names.filter((name) => !name.endsWith('/'));
  if (moved.length === 0) return confirmUnscanned(subject, now);

  const bearing = bearingOn(subject, moved).filter((name) => !seen?.byproducts.has(name));
  if (bearing.length > 0) return { findings: [], moved: listed(bearing) };
  const again = await inspect(subject, now);
  return { ...again, findings: again.findings.filter(({ status }) => status !== 'pass') };
}

export async function confirmWork(core: Core, task: Task): Promise<VerificationEvent> {
  const subject = subjectOf(core, task);
  const { findings, moved } = await confirm(subject);

  // Only work with a baseline, or that a person will attest, has a further use for it.
  if (!subject.criteria.some(({ guard, attest }) => guard || attest)) {
    const { id } = subject.commitment;
    await task.update('confirmed', (step) => forgetSeen(step, id));
  }
  return { type: 'inspected', findings, ...(moved && { moved }) };
}
