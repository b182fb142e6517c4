/**
 * Bugs to plant in a scratch build, to show that the simulator can fail. Each replaces `good`, which
 * must occur once in the compiled form of `file`. `npm run plants` tries them all.
 */

import type { Fault, Guarantee } from '../../src/sim/index.ts';

export interface Plant {
  name: string;
  guarantee: Guarantee;
  file: string;
  good: string;
  bad: string;
  /** For a bug that takes a fault and a coincidence: searching with only these finds it sooner. */
  faults?: Fault[];
}

export const PLANTS: Plant[] = [
  {
    name: 'a verdict still counts after a later write',
    guarantee: 'provenance',
    file: 'actors/commitment/rules',
    good: "event.outcome === 'pass' && isCurrent(context, event)",
    bad: "event.outcome === 'pass' && isAwaited(context, event)",
  },
  {
    name: 'an agent can pin a commitment key in another case',
    guarantee: 'provenance',
    file: 'actors/pins',
    good: 'plain.startsWith(PREFIX)',
    bad: 'given.startsWith(PREFIX)',
  },
  {
    name: 'a call that needs approval runs without it',
    guarantee: 'provenance',
    file: 'actors/call/chart',
    good: "event.type === 'vetted' && event.needsApproval",
    bad: 'false',
  },
  {
    name: '"unknown" counts as a pass',
    guarantee: 'provenance',
    file: 'actors/verdicts',
    good: "if (finding.status === 'pass')",
    bad: "if (finding.status === 'pass' || (finding.status === 'unknown' && finding.by !== 'nobody'))",
  },

  {
    name: 'nobody is told that an allowance is spent',
    guarantee: 'liveness',
    file: 'actors/commitment/chart',
    good: "entry: tell('allowance'),",
    bad: '',
  },
  {
    name: 'a new host forgets the effects that the last one left',
    guarantee: 'liveness',
    file: 'host/recovery',
    good: 'outbox.recover(left.filter(isUnfinished));',
    bad: '',
  },
  {
    name: 'a second stop is taken for the first, and not told',
    guarantee: 'liveness',
    file: 'actors/commitment/notices',
    good: "topic === 'many_waits' ? attempts :",
    bad: "true ? 'once' :",
  },

  {
    name: "a helper's calls are charged to nobody",
    guarantee: 'bounded-spend',
    file: 'actors/turn/calling',
    good: 'charge(world, accounts, { calls: 1 });',
    bad: "charge(world, context.role === 'helper' ? [] : accounts, { calls: 1 });",
  },
  {
    name: 'work that work begets gets a fresh allowance',
    guarantee: 'bounded-spend',
    file: 'actors/tools/commitments',
    good: 'isBegotten ? turn.accounts : []',
    bad: '[]',
  },
  {
    name: 'there is one attempt too many',
    guarantee: 'bounded-spend',
    file: 'actors/allowance',
    good: 'used[measure] >= (',
    bad: "used[measure] - Number(measure === 'attempts') >= (",
  },

  {
    name: 'a message is acknowledged when its commit has failed',
    guarantee: 'durability',
    file: 'host/loop/loop',
    good: 'input.reject(failure)',
    bad: 'input.resolve({})',
  },
  {
    name: 'a message that is sent again is taken in again',
    guarantee: 'durability',
    file: 'actors/conversation/accept',
    good: "world.count('messages', { conversation, role: 'user', id }) > 0",
    bad: 'false',
  },
  {
    name: 'effects and subscribers do not wait to hear that the commit held',
    guarantee: 'durability',
    file: 'host/loop/loop',
    good: 'this.#sources.actors.clear();',
    bad: 'this.#sources.actors.clear(); for (const tell of this.#listeners) tell(aftermaths);',
  },

  {
    name: 'a write with an unknown result is tried again',
    guarantee: 'no-blind-repeats',
    file: 'actors/call/chart',
    good: "moment.context.effect !== 'write' &&",
    bad: '',
  },
  {
    name: 'a send that a crash cut off is made again',
    guarantee: 'no-blind-repeats',
    file: 'host/effects/send',
    good: 'if (!task.recovering) {',
    bad: 'if (true) {',
  },
  {
    name: 'an uncertain write reserves nothing',
    guarantee: 'no-blind-repeats',
    file: 'actors/call/deeds',
    good: "status: 'uncertain', reserves: target",
    bad: "status: 'uncertain', reserves: null",
    faults: ['write_unacknowledged', 'crash_after_write'],
  },

  {
    name: "the register shows every conversation's pins",
    guarantee: 'audience',
    file: 'actors/pins',
    good: "reads.find('pins', { conversation })",
    bad: "reads.find('pins', {})",
  },
  {
    name: 'one shared member is enough to see another conversation',
    guarantee: 'audience',
    file: 'actors/audience',
    good: '.every(',
    bad: '.some(',
  },
  {
    name: 'what is shared with one conversation is shown in all',
    guarantee: 'audience',
    file: 'actors/audience',
    good: '{ commitment: id, conversation: here }',
    bad: '{ commitment: id }',
  },
  {
    name: 'what a revoked message led to is still shown',
    guarantee: 'audience',
    file: 'actors/privacy/revoke',
    good: 'if (wasRead)',
    bad: 'if (false)',
  },

  {
    name: "anybody in a group can accept another's offer",
    guarantee: 'capture',
    file: 'actors/capture/offers',
    good: "status: 'proposed', requester }",
    bad: "status: 'proposed' }",
  },
  {
    name: 'an offer never lapses',
    guarantee: 'capture',
    file: 'actors/commitment/chart',
    good: "after: { offer: { target: 'closed.cancelled', actions: 'setLapse' } },",
    bad: '',
  },

  {
    name: 'the first of the missed occurrences is not recorded',
    guarantee: 'ledger',
    file: 'actors/obligation/deeds',
    good: '.slice(0, -1)',
    bad: '.slice(1, -1)',
  },
  {
    name: "a duty's commitment outlives its occurrence",
    guarantee: 'ledger',
    file: 'actors/obligation/chart',
    good: "exit: 'endCommitment',",
    bad: '',
  },

  {
    name: 'a partial scan counts what it lacks as gone',
    guarantee: 'sources',
    file: 'actors/source/assignments',
    good: "if (coverage !== 'complete')",
    bad: 'if (false)',
  },
  {
    name: 'a scan opens nothing',
    guarantee: 'sources',
    file: 'actors/source/chart',
    good: "['setScan', 'takeUp',",
    bad: "['setScan',",
  },
];
