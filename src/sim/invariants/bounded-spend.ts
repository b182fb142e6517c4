/**
 * No model makes the host spend past an allowance, and a host at rest spends nothing. Whom each
 * call was made for is worked out from the prompts alone: the commitments that its turn attempts,
 * those whose work gave rise to them, and those that a helper was started for.
 */

import assert from 'node:assert';
import type { Grant } from '../../../actors/core/protocols/settings.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { playsAgent } from '../cast/characters.ts';
import { fenced, helperTaskIn, promptOf } from '../cast/prompt.ts';
import { type ModelCall, toolCallsOf } from '../world/record.ts';
import type { Hooks } from '../world/watcher.ts';
import { addTo, type Tally, type World } from '../world/world.ts';

/** The keys of the work that duties and sources open. */
const ASSIGNED = /-(duty|item)\d/;

/** Stands for all the calls that are made for no commitment. */
const NOBODY = '';

export function boundedSpend(world: World): Partial<Hooks> {
  const { tables, record } = world;
  /** All by key. */
  const sponsors = new Map<string, string[]>();
  const raised = new Map<string, Grant>();
  const used: Tally = {};
  const decisions: Tally = {};
  /** By the mark of a task, who pays for its helper. */
  const helperTasks = new Map<string, string[]>();
  /** By bill: how many workers' calls it has had, and how many more are excused as repeats. */
  const jobs: Tally = {};
  const repeats: Tally = {};
  /** The commitments that have had each key, as the occurrences of a duty share one. */
  const holders = new Map<string, Set<string>>();
  let messages = 0;
  let callsAtRest = 0;

  const grantOf = (key: string, measure: 'calls' | 'attempts'): number =>
    Math.max(world.settings.allowance[measure], raised.get(key)?.[measure] ?? 0);
  const timesOpened = (key: string): number => holders.get(key)?.size ?? 1;

  function bill(name: string, call: ModelCall, most: number, what: string): void {
    addTo(used, name);
    if (!playsAgent(call.role)) jobs[name] = 1;
    const count = used[name] ?? 0;
    assert(count <= most + (repeats[name] ?? 0), `${count} ${what}; the most allowed is ${most}.`);
  }

  function billWork(call: ModelCall): void {
    const { owned, helperTask, isNudged } = promptOf(call.request);
    const { turn } = world.settings;
    const isHelper = call.role === 'helper';
    // Whoever raises an allowance pays for that work directly.
    const behind = (key: string): string[] => (raised.has(key) ? [] : (sponsors.get(key) ?? []));
    const served = (helperTasks.get(helperTask ?? '') ?? []).filter((key) => holders.has(key));
    const payers = new Set([...owned, ...owned.flatMap(behind), ...served]);

    for (const key of payers) {
      bill(key, call, grantOf(key, 'calls') * timesOpened(key), `calls were made for ${key}`);
      if (used[key] === grantOf(key, 'calls')) world.saw('every_call_used');
      if (!owned.includes(key) && !isHelper) world.saw('begotten');
    }
    // A helper whose brief has been trimmed away cannot be placed.
    if (payers.size === 0 && (!isHelper || helperTask)) {
      // Each message or assignment buys its own turn, and one turn's worth of background work. A
      // turn whose commitment is taken from it may still finish what it has to say.
      const each = turn.calls + Math.max(turn.calls, turn.conversationCalls);
      const assigned = [...holders].filter(([key]) => ASSIGNED.test(key));
      const triggers = assigned.reduce((sum, [, { size }]) => sum + size, messages);
      const most = triggers * each + tables.find('commitments').length * turn.conversationCalls;
      bill(NOBODY, call, most, 'calls were made outside any commitment');
    }

    for (const { name, args } of toolCallsOf(call)) {
      if (name === 'spawn') {
        helperTasks.set(helperTaskIn(`${args.prompt}`) ?? `#${call.order}`, [...payers]);
        for (const payer of [...payers, NOBODY]) addTo(jobs, payer);
      } else if (name === 'commit' && !`${args.key}`.startsWith('commitment:')) {
        const key = `commitment:${args.key}`;
        sponsors.set(key, isNudged || isHelper ? [...payers] : []);
        // A helper that the same reply goes on to start serves this commitment too.
        payers.add(key);
      }
    }
  }

  function billReview(call: ModelCall): void {
    const { key, text } = promptOf(call.request);
    const review = LIMITS.subagentTries * world.settings.review.calls;
    // Each call that an agent asks for buys one review.
    if (fenced(text, 'call') !== undefined) {
      const asked = record.calls.filter(({ role }) => playsAgent(role)).flatMap(toolCallsOf).length;
      bill('call reviews', call, review * asked, 'calls were made to review tool calls');
      return;
    }
    // A person who steps in, or asks for work to be judged as it stands, buys another round.
    const rounds = (decisions[key] ?? 0) + messages;
    const most =
      call.role === 'writer'
        ? review * (1 + rounds)
        : review * LIMITS.verificationsPerAttempt * (grantOf(key, 'attempts') + rounds);
    bill(
      `${call.role} ${key}`,
      call,
      most * timesOpened(key),
      `${call.role} calls were made for ${key}`,
    );
  }

  /** Each reply of an agent or helper buys at most one compaction, of two calls. */
  function billSummary(call: ModelCall): void {
    const replies = record.calls.filter(({ role }) => playsAgent(role)).length;
    bill('summaries', call, 2 * replies, 'calls were made to summarise');
  }

  return {
    onAct({ operation, input }) {
      if (operation === 'sendMessage') messages++;
      const key = tables.get('commitments', { id: String(input.id) })?.key;
      if (key) addTo(decisions, key);
      if (key && input.allowance) raised.set(key, input.allowance as Grant);
    },

    onStep({ announcements }) {
      for (const [, told] of announcements) {
        if (told.type !== 'commitment') continue;
        holders.set(told.key, (holders.get(told.key) ?? new Set<string>()).add(told.commitment));
      }
    },

    onJobsInDoubt() {
      for (const [name, count] of Object.entries(jobs)) addTo(repeats, name, count);
    },

    onCall({ request }) {
      const { opening } = promptOf(request);
      for (const [, key = '', attempt] of opening.matchAll(
        /(commitment:\S+) is not complete\. This is attempt (\d+)/g,
      )) {
        const most = grantOf(key, 'attempts');
        assert(Number(attempt) <= most, `${key} has had ${attempt} attempts of ${most} allowed.`);
      }
    },

    onReply(call) {
      if (playsAgent(call.role)) billWork(call);
      else if (call.role === 'writer' || call.role.endsWith('verifier')) billReview(call);
      else if (call.role === 'summariser') billSummary(call);
    },

    atRest() {
      callsAtRest = record.calls.length;
    },

    afterIdling() {
      const calls = record.calls.length - callsAtRest;
      assert(calls === 0, `${calls} model calls were made while all work was closed or waiting.`);
    },
  };
}
