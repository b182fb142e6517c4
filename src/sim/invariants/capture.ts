/** A classifier is asked once, holds no message for ever, and starts nothing that nobody accepted. */

import assert from 'node:assert';
import { playsAgent } from '../cast/characters.ts';
import { beforeCut, promptOf } from '../cast/prompt.ts';
import { classified } from '../cast/readers.ts';
import { toolCallsOf } from '../world/record.ts';
import type { Hooks } from '../world/watcher.ts';
import { addTo, type Tally, type World } from '../world/world.ts';

const PLAIN_YES = /^\W*(yes|yes,? please|all of them)\W*$/i;

export function capture(world: World): Partial<Hooks> {
  const { tables } = world;
  /** By text: how many jobs it may have, how many calls may be repeats, and how many were answered. */
  const [posted, repeats, answered]: [Tally, Tally, Tally] = [{}, {}, {}];
  const readAsAssent = new Set<string>();
  /** By id, the offers that are open, each with what its requester has said there since. */
  const offers = new Map<string, { key: string; place: string; said: string[] }>();
  let jobsLeft = 0;

  function modeNow(): string {
    const { overrides } = world.agent.context;
    const { commitments, capture } = { ...world.settings, ...overrides };
    return commitments ? capture : 'off';
  }

  /** The text that a classifier is asked about, whole even if it was shown cut short. */
  function subjectOf(brief: string): string {
    const shown = classified(brief);
    const start = beforeCut(shown);
    if (start === shown) return shown;
    return (
      Object.keys(posted)
        .find((text) => text.startsWith(`:${start}`))
        ?.slice(1) ?? shown
    );
  }

  function trackMessage(origin: string, id: string, role: 'user' | 'agent', text: string): void {
    const sender = tables.get('messages', { conversation: origin, role, id })?.sender;
    for (const offer of offers.values())
      if (role === 'user' && offer.place === `${origin} ${sender}`) offer.said.push(text);
    if (modeNow() === 'off') return;
    addTo(posted, `:${text}`);
    jobsLeft++;
  }

  function trackStatus(id: string, key: string, status: string): void {
    const offer = offers.get(id);
    const row = tables.get('commitments', { id });
    if (status === 'proposed') {
      if (offer) return;
      assert(modeNow() === 'enforce', `${key} was offered while capture was ${modeNow()}.`);
      offers.set(id, { key, place: `${row?.origin} ${row?.requester}`, said: [] });
    } else if (offers.delete(id) && status !== 'cancelled' && status !== 'failed') {
      const hasAssent = offer?.said.some((text) => PLAIN_YES.test(text) || readAsAssent.has(text));
      assert(hasAssent, `The offer ${key} started, though ${row?.requester} had not accepted it.`);
      world.saw('assented');
    }
  }

  return {
    onStep({ announcements }, changes) {
      for (const [origin, told] of announcements) {
        if (told.type === 'message' && told.role !== 'notice')
          trackMessage(origin, told.id, told.role, told.text);
        if (told.type === 'commitment') trackStatus(told.commitment, told.key, told.status);
        if (told.type === 'turn.started' && told.role === 'classifier')
          assert(--jobsLeft >= 0, 'A classifier was started with no message or reply of its own.');
      }
      for (const [, told] of announcements) {
        const paid = told.type === 'spend' && told.commitments.find((id) => offers.has(id));
        assert(!paid, `The offer ${paid} was charged for a call.`);
      }
      for (const change of changes) {
        const state = change.table === 'captures' && change.op === 'patch' && change.fields.state;
        if (state) world.saw(`capture_${state}`);
      }
    },

    onJobsInDoubt() {
      for (const text of Object.keys(posted)) addTo(repeats, text);
    },

    onCall({ role, request }) {
      const { text, key, owned } = promptOf(request);
      if (role === 'classifier') {
        const said = subjectOf(text);
        assert(posted[`:${said}`], `"${said}" was classified, though it came with capture off.`);
        return;
      }
      // It serves a thread, whose history may name an offer.
      if (role === 'summariser') return;
      const served = playsAgent(role) ? owned : [key];
      const offer = [...offers.values()].find(({ key }) => served.includes(key));
      assert(!offer, `The ${role} was called for ${offer?.key}, which is only an offer.`);
    },

    onReply(call) {
      if (call.role !== 'classifier') return;
      const said = subjectOf(promptOf(call.request).text);
      if (toolCallsOf(call).some(({ args }) => args.kind === 'assent')) readAsAssent.add(said);

      addTo(answered, `:${said}`);
      const [count = 0, most = 0, excused = 0] = [answered, posted, repeats].map(
        (tally) => tally[`:${said}`],
      );
      assert(count <= most * (1 + excused), `"${said}" was classified ${count} times.`);
    },

    atRest() {
      if (world.isBlocked) return;
      const held = tables.get('inbox', { kind: 'held' });
      assert(!held, `Message ${held?.body} is held for ever.`);
      const undecided = tables.get('captures', { closedAt: null });
      assert(!undecided, `The intake of ${undecided?.message} is ${undecided?.state} for ever.`);
      const offer = tables.get('commitments', { status: 'proposed' });
      assert(!offer, `The offer ${offer?.key} never lapses.`);
    },
  };
}
