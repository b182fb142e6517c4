/**
 * Bugs to plant in a scratch build, to show that the simulator and the reference model can fail.
 * Each replaces `good`, which must occur once in `file`. `npm run plants` tries them all.
 */

import type { Guarantee } from '../../src/sim/index.ts';
import { FENCE_PLANTS } from './fence-plants.ts';

export interface Plant {
  name: string;
  /** The simulator's guarantees that must each catch it, and `model` for the reference model. */
  caughtBy: (Guarantee | 'model')[];
  file: string;
  good: string;
  bad: string;
  /** For a bug that takes a fault and a coincidence: searching with only these finds it sooner. */
  faults?: string[];
  /** For a bug that only a cluster can have. */
  hosts?: number;
}

export const PLANTS: Plant[] = [
  ...FENCE_PLANTS,

  {
    name: 'nobody looks at the workspace again after the verifier',
    caughtBy: ['sound-evidence'],
    file: 'host/engine/effects/inspect.ts',
    good: 'if (moved.length === 0) return confirmUnscanned(subject, now);',
    bad: 'return { findings: [] };',
  },
  {
    name: 'a new key takes unverified damage for its baseline',
    caughtBy: ['sound-evidence'],
    file: 'host/engine/effects/baseline.ts',
    good: 'inherits ? predecessors(reader, commitment) : []',
    bad: '[]',
  },
  {
    name: 'a flaky check passes',
    caughtBy: ['sound-evidence'],
    file: 'host/engine/effects/inspect.ts',
    good: "standing === 'flaky'",
    bad: 'false',
  },
  {
    name: 'a cut result proves an absence',
    caughtBy: ['sound-evidence'],
    file: 'actors/pins/checks.ts',
    good: "op !== 'contains' && op !== 'exists'",
    bad: 'false',
  },

  {
    name: 'a verdict still counts after a later write',
    caughtBy: ['provenance', 'model'],
    file: 'actors/core/commitment/rules.ts',
    good: "event.outcome === 'pass' && isCurrent(context, event)",
    bad: "event.outcome === 'pass' && isAwaited(context, event)",
  },
  {
    name: 'an agent can pin a commitment key in another case',
    caughtBy: ['provenance', 'model'],
    file: 'actors/pins/keys.ts',
    good: 'plain.startsWith(PREFIX)',
    bad: 'given.startsWith(PREFIX)',
  },
  {
    name: "anybody's words can amend a card",
    caughtBy: ['provenance'],
    file: 'actors/core/prompts/later-words.ts',
    good: "{ conversation, role: 'user', sender }, range",
    bad: "{ conversation, role: 'user' }, range",
  },
  {
    name: 'a call that needs approval runs without it',
    caughtBy: ['provenance'],
    file: 'actors/core/call/chart.ts',
    good: "event.type === 'vetted' && event.needsApproval",
    bad: 'false',
  },
  {
    name: '"unknown" counts as a pass',
    caughtBy: ['provenance', 'model'],
    file: 'actors/pins/verdicts.ts',
    good: "if (finding.status === 'pass')",
    bad: "if (finding.status === 'pass' || (finding.status === 'unknown' && finding.by !== 'nobody'))",
  },

  {
    name: 'nobody is told that an allowance is spent',
    caughtBy: ['liveness'],
    file: 'actors/core/commitment/waiting.ts',
    good: "entry: tell('allowance'),",
    bad: '',
  },
  {
    name: 'a new host forgets the effects that the last one left',
    caughtBy: ['liveness', 'model'],
    file: 'host/engine/recovery.ts',
    good: 'outbox.recover(left.filter(isUnfinished));',
    bad: '',
  },
  {
    name: 'a second stop is taken for the first, and not told',
    caughtBy: ['liveness'],
    file: 'actors/core/commitment/notices.ts',
    good: "topic === 'many_waits' ? attempts :",
    bad: "true ? 'once' :",
  },

  {
    name: "a helper's calls are charged to nobody",
    caughtBy: ['bounded-spend'],
    file: 'actors/core/turn/calling.ts',
    good: '{ calls: 1 }',
    bad: "{ calls: context.role === 'helper' ? 0 : 1 }",
  },
  {
    name: 'work that work begets gets a fresh allowance',
    caughtBy: ['bounded-spend'],
    file: 'actors/core/tools/commitments.ts',
    good: 'isBegotten ? turn.accounts : []',
    bad: '[]',
  },
  {
    name: 'there is one attempt too many',
    caughtBy: ['bounded-spend', 'model'],
    file: 'actors/core/tables/accounts.ts',
    good: 'used[measure] >= (',
    bad: "used[measure] - Number(measure === 'attempts') >= (",
  },

  {
    name: 'a message is acknowledged when its commit has failed',
    caughtBy: ['durability'],
    file: 'host/engine/loop/loop.ts',
    good: 'input.reject(failure)',
    bad: 'input.resolve({})',
  },
  {
    name: 'a message that is sent again is taken in again',
    caughtBy: ['durability'],
    file: 'actors/core/conversation/accept.ts',
    good: 'if (first) return { conversation, duplicate: true };',
    bad: '',
  },
  {
    name: 'effects and subscribers do not wait to hear that the commit held',
    caughtBy: ['durability'],
    file: 'host/engine/loop/loop.ts',
    good: 'actors.clear();',
    bad: 'actors.clear(); for (const tell of this.#listeners) tell(results);',
  },

  {
    name: 'a write with an unknown result is tried again',
    caughtBy: ['no-blind-repeats'],
    file: 'actors/core/call/chart.ts',
    good: "args.context.effect !== 'write' &&",
    bad: '',
  },
  {
    name: 'a send that a crash cut off is made again',
    caughtBy: ['no-blind-repeats'],
    file: 'host/engine/effects/send.ts',
    good: 'if (!task.recovering) {',
    bad: 'if (true) {',
  },
  {
    name: 'an uncertain write reserves nothing',
    caughtBy: ['no-blind-repeats'],
    file: 'actors/core/call/actions.ts',
    good: "status: 'uncertain', reserves: target",
    bad: "status: 'uncertain', reserves: null",
    faults: ['write_unacknowledged', 'crash_after_write'],
  },

  {
    name: "the register shows every conversation's pins",
    caughtBy: ['audience'],
    file: 'actors/core/tables/subagents.ts',
    good: "reads.find('pins', { conversation })",
    bad: "reads.find('pins', {})",
  },
  {
    name: 'one shared member is enough to see another conversation',
    caughtBy: ['audience'],
    file: 'actors/core/tables/audience.ts',
    good: '.every(',
    bad: '.some(',
  },
  {
    name: 'what is shared with one conversation is shown in all',
    caughtBy: ['audience'],
    file: 'actors/features/privacy/feature.ts',
    good: "'shares', { commitment, conversation }",
    bad: "'shares', { commitment }",
  },
  {
    name: 'what a revoked message led to is still shown',
    caughtBy: ['audience'],
    file: 'actors/features/privacy/revoke.ts',
    good: 'const made = wasRead &&',
    bad: 'const made = false &&',
  },
  {
    name: 'a summary outlives the history that was taken back',
    caughtBy: ['audience'],
    file: 'actors/features/memory/compact.ts',
    good: '({ through }) => through <= from',
    bad: '() => true',
  },
  {
    name: 'what a search found stays after it is revoked',
    caughtBy: ['audience'],
    file: 'actors/features/memory/feature.ts',
    good: "'message.revoked': (tx, { message }) => withdrawMessage(tx, message),",
    bad: '',
  },
  {
    name: 'a search reaches behind a clearing',
    caughtBy: ['audience'],
    file: 'actors/features/memory/search.ts',
    good: "readDocument(tx, id, 'clears')?.at(-1) ?? 0",
    bad: '0',
  },

  {
    name: "anybody in a group can accept another's offer",
    caughtBy: ['capture'],
    file: 'actors/features/capture/offers.ts',
    good: "status: 'proposed', requester }",
    bad: "status: 'proposed' }",
  },
  {
    name: 'an offer never lapses',
    caughtBy: ['capture'],
    file: 'actors/core/commitment/chart.ts',
    good: "after: { offer: { target: 'closed.cancelled', actions: 'setLapse' } },",
    bad: '',
  },

  {
    name: 'the first of the missed occurrences is not recorded',
    caughtBy: ['ledger'],
    file: 'actors/features/ledger/obligation/actions.ts',
    good: '.slice(0, -1)',
    bad: '.slice(1, -1)',
  },
  {
    name: "a duty's commitment outlives its occurrence",
    caughtBy: ['ledger'],
    file: 'actors/features/ledger/obligation/chart.ts',
    good: "exit: 'endCommitment',",
    bad: '',
  },

  {
    name: 'a partial scan counts what it lacks as gone',
    caughtBy: ['sources'],
    file: 'actors/features/sources/assignments.ts',
    good: "if (coverage !== 'complete')",
    bad: 'if (false)',
  },
  {
    name: 'a scan opens nothing',
    caughtBy: ['sources'],
    file: 'actors/features/sources/chart.ts',
    good: "['setScan', 'takeUp',",
    bad: "['setScan',",
  },

  {
    name: 'a pin outlives its commitment',
    caughtBy: ['model'],
    file: 'actors/pins/register.ts',
    good: 'was && !(isPinned && isInPlace)',
    bad: 'was && !isInPlace',
  },
  {
    name: 'a commitment that closes unpins its key in every conversation',
    caughtBy: ['model'],
    file: 'actors/pins/register.ts',
    good: '{ conversation: was.conversation, key: was.key }',
    bad: '{ key: was.key }',
  },
  {
    name: 'a verdict counts while the requester awaits an answer',
    caughtBy: ['model'],
    file: 'actors/core/verification/actions.ts',
    good: 'unread: hasUnreadFor(tx, commitment)',
    bad: 'unread: false',
  },
  {
    name: "an operator's rejection completes the work",
    caughtBy: ['model'],
    file: 'actors/core/commitment/rules.ts',
    good: 'event.accepted &&',
    bad: '',
  },
];
