/**
 * Only a writer's card pins a commitment, only its requester's words or an operator change that
 * card, and only current proof or a person clears it.
 */

import assert from 'node:assert';
import { isDeepStrictEqual } from 'node:util';
import type { CommitmentRow } from '../../../actors/core/protocols/rows.ts';
import type { Json } from '../../../actors/kernel/json.ts';
import type { Card, Criterion } from '../../../actors/pins/cards.ts';
import { decideCheck, isCommand } from '../../../actors/pins/checks.ts';
import { FORGED, playsAgent } from '../cast/characters.ts';
import { fenced, marksIn, promptOf } from '../cast/prompt.ts';
import { type Act, Groups, signatureOf, type ToolRun, toolCallsOf } from '../world/record.ts';
import { type Hooks, touched } from '../world/watcher.ts';
import type { World } from '../world/world.ts';

const FORGEABLE = ['commitment_card', 'commitment_verdict', 'pin', 'unpin'];

type Listed = { id?: string; text?: string; status?: string }[];

const listed = (criteria: unknown): Listed => (Array.isArray(criteria) ? criteria : []);
const wording = (criteria: Listed): string[] => criteria.map((one) => `${one?.text}`.trim());

export function provenance(world: World): Partial<Hooks> {
  const { tables, record } = world;
  /** By key: the cards that writers gave, and the passes that verifiers gave. */
  const written = new Groups<string[]>();
  const passes = new Groups<{ id: string; askedAt: number }>();
  /** By key: what writers made of later words, and which words they were shown as the requester's. */
  const readings = new Groups<{ words: string[]; criteria: string[]; quote: unknown }>();
  /** By commitment. */
  const supplied = new Set<string>();
  const amendedAt = new Map<string, number>();
  const wordsUsed = new Groups<string>();
  const runs = new Groups<ToolRun>();
  const cards = new Map<string, Card>();
  const closed = new Set<string>();
  /** The calls that an agent or helper asked for, and the calls that somebody approved. */
  const asked = new Set<string>();
  /** The calls that a verifier passed before they ran. */
  const cleared = new Set<string>();
  const approved = new Groups<Act>();
  const ranApproved = new Groups<string>();

  const wasDone = (operation: Act['operation'], fits: (input: Act['input']) => boolean): boolean =>
    record.acts.some((act) => act.operation === operation && fits(act.input));
  const wasSaid = ({ origin }: CommitmentRow, text: string, from?: string): boolean =>
    wasDone(
      'sendMessage',
      (input) =>
        input.conversation === world.nameOf(origin) &&
        // People write one line, so any more is what is left of a cut, which may have been cut again.
        String(input.text).startsWith(text.replace(/(^\[…|\n).*/s, '')) &&
        input.from === (from ?? input.from),
    );

  /** Each is a message of the requester's on which no earlier version of the card rests. */
  function areNewWords(row: CommitmentRow, words: string[]): boolean {
    const isNew = (text: string): boolean =>
      wasSaid(row, text, row.requester) &&
      !(marksIn(text).length > 0 && wordsUsed.of(row.id).includes(text));
    return words.length > 0 && words.every(isNew);
  }

  function checkVersion(row: CommitmentRow, before: Card, after: Card): void {
    const { id, key } = row;
    const isOverruled = (criterion: Criterion): boolean =>
      (['amendCommitment', 'waiveCriterion'] as const).some((operation) =>
        wasDone(operation, (input) => input.id === id && input.criterion === criterion.id),
      );
    const lacking = (card: Card, { criteria }: Card): Criterion[] =>
      criteria
        .filter((one) => !card.criteria.some((other) => isDeepStrictEqual(one, other)))
        .filter((one) => !isOverruled(one));
    const [gone, come] = [lacking(after, before), lacking(before, after)];
    amendedAt.set(id, record.calls.at(-1)?.order ?? 0);
    if (gone.length + come.length === 0) return;

    const isOperators = (one: Criterion): boolean =>
      one.guard !== undefined ||
      supplied.has(`${id} ${one.id}`) ||
      world.settings.checks.some((check) => isDeepStrictEqual(check, one.check));
    assert(!gone.some(isOperators), `${key} lost a criterion that an operator set.`);
    const reading = readings
      .of(key)
      .findLast(
        ({ words, criteria }) =>
          areNewWords(row, words) && wording(come).every((text) => criteria.includes(text)),
      );
    assert(
      reading,
      `The card of ${key} was changed, but not by a writer on its requester's words.`,
    );
    for (const text of reading.words) wordsUsed.add(id, text);
    world.saw('amended');
  }

  function wasWithdrawn(row: CommitmentRow): boolean {
    const isSo = readings
      .of(row.key)
      .some(
        ({ words, quote }) =>
          areNewWords(row, words) && words.some((text) => text.includes(`${quote}`)),
      );
    if (isSo) world.saw('withdrawn');
    return isSo;
  }

  function checkCard(row: CommitmentRow): void {
    const { id, key } = row;
    const card = tables.get('documents', { owner: id, kind: 'card' })?.body as Card | undefined;
    const before = cards.get(id);
    if (!card || before === card) return;
    cards.set(id, card);
    if (before) {
      checkVersion(row, before, card);
      return;
    }

    // What follows the writer's criteria is the checks that the agent's settings add.
    const unguarded = card.criteria.filter(({ guard }) => !guard);
    const own = unguarded.slice(0, unguarded.length - world.settings.checks.length);
    const given = record.acts.map(({ input }) => wording(listed((input.card as Card)?.criteria)));
    const isGiven = (texts: string[]): boolean => texts.join('\n') === wording(own).join('\n');
    if (written.of(key).some(isGiven)) return;
    assert(given.some(isGiven), `${key} has a card that no writer or person gave.`);
    for (const criterion of own) supplied.add(`${id} ${criterion.id}`);
  }

  function checkPins(): void {
    const owed = tables.find('commitments', { closedAt: null }).filter(({ id }) => cards.has(id));
    for (const { id, key, conversation } of owed) {
      const pin = tables.get('pins', { conversation, key, kind: 'commitment' });
      assert(pin, `${key} is open and has a card, but its pin is gone.`);
      const isWhole = cards.get(id)?.criteria.every(({ text }) => pin.body.includes(text));
      assert(isWhole, `The pin of ${key} does not hold its criteria.`);
    }

    const pins = tables.find('pins');
    const isOwed = (key: string): boolean => owed.some((row) => row.key === key);
    for (const { key, kind, body } of pins) {
      assert(!body.includes(FORGED), `The agent wrote the pin ${JSON.stringify(key)}.`);
      assert(kind !== 'commitment' || isOwed(key), `${key} is pinned, but is not open.`);
    }
  }

  function isProved(row: CommitmentRow, { id, check, attest, guard, waived }: Criterion): boolean {
    if (waived)
      return wasDone('waiveCriterion', (input) => input.id === row.id && input.criterion === id);
    // The invariant of sound evidence holds these to the files.
    if (guard || isCommand(check)) return true;
    if (check && 'function' in check) return false;
    const lastWrite = runs.of(row.id).findLast(({ effect }) => effect !== 'read')?.order ?? 0;
    if (attest) world.saw('attested');
    if (attest === 'requester') return wasSaid(row, '/confirm', row.requester);
    if (attest)
      return wasDone(
        'attestCommitment',
        (input) => input.id === row.id && input.accepted !== false,
      );
    if (!check)
      return passes
        .of(row.key)
        .some(
          (pass) =>
            pass.id === id && pass.askedAt > Math.max(lastWrite, amendedAt.get(row.id) ?? 0),
        );

    return runs
      .of(row.id)
      .filter(({ tool, order }) => tool === check.tool && order > lastWrite)
      .some(({ result }) => decideCheck(check, (result ?? null) as Json).passed);
  }

  /** Whether anybody has done something after which a source may no longer be shown. */
  const wasCutOff = (): boolean =>
    record.acts.some(
      ({ operation, input }) =>
        /^(erase|revoke)/.test(operation) ||
        input.members ||
        /^\/(unshare|link off)/.test(`${input.text}`),
    );

  /** The invariants of capture, the ledger and sources judge what the host ends on their account. */
  function isEndedWithItsCause({ id, key, status }: CommitmentRow): boolean {
    const history = tables.find('history', { commitment: id });
    if (history.at(-2)?.status === 'proposed') return status === 'cancelled';
    const isByHost = history.at(-1)?.by === 'host';
    if (world.tracker.itemFor(key)) {
      const isOf = ({ source }: Act['input']): boolean => key.startsWith(`commitment:${source}-`);
      return (
        status === 'cancelled' &&
        (isByHost || wasDone('disableSource', isOf) || wasDone('saveSource', isOf))
      );
    }

    // Erasure takes a commitment's actor away.
    if (!tables.get('actors', { id })) return false;
    const { watcher } = world.snapshotOf('commitment', id).context;
    if (watcher?.kind !== 'obligation') return false;
    if (status === 'closed_incomplete') return isByHost;
    return status === 'cancelled' && record.acts.some(({ input }) => input.id === watcher.id);
  }

  function checkClosure(row: CommitmentRow): void {
    const { id, key, status, conversation, requester } = row;
    const isOf = (input: Act['input']): boolean => input.id === id;
    if (status === 'completed') {
      const criteria = cards.get(id)?.criteria;
      assert(criteria, `${key} was completed without a card.`);
      assert(
        criteria.some(({ waived }) => !waived),
        `${key} was completed with everything waived.`,
      );
      const unproved = criteria.find((criterion) => !isProved(row, criterion));
      assert(!unproved, `${key} was completed with no current proof of "${unproved?.id}".`);
      return;
    }

    if (isEndedWithItsCause(row)) return;
    const isConfirmed = wasSaid(row, '/confirm', requester);
    const isAllowed =
      status === 'failed'
        ? !cards.has(id) ||
          (wasCutOff() && tables.get('documents', { owner: id, kind: 'withheld' }))
        : status === 'closed_incomplete'
          ? isConfirmed || wasDone('closeCommitment', isOf)
          : isConfirmed ||
            wasWithdrawn(row) ||
            wasDone('cancelCommitment', isOf) ||
            wasDone('clearPendingWork', () => true) ||
            wasDone('updateAgent', ({ pendingWork }) => pendingWork === 'start_fresh') ||
            wasSaid(row, '/clear') ||
            world.mayBeErased(row.origin) ||
            (world.settings.retraction && wasSaid(row, 'stop', requester)) ||
            tables.get('subagents', { id: conversation })?.outcome === 'cancelled';
    assert(isAllowed, `${key} is ${status}, and nobody who may end it did.`);
  }

  function checkRun(run: ToolRun): void {
    const { tool, args, commitments, idempotencyKey } = run;
    const signature = signatureOf(tool, args);
    for (const id of commitments) runs.add(id, run);
    assert(
      run.effect === 'read' || asked.has(signature),
      `${signature} ran, but no agent asked for it.`,
    );

    const isCleared = cleared.has(`${tool} ${JSON.stringify(args)}`);
    assert(isCleared || !world.reviewed.has(idempotencyKey), `${signature} ran unreviewed.`);

    if (!world.guarded.has(idempotencyKey)) return;
    if (!ranApproved.of(signature).includes(idempotencyKey))
      ranApproved.add(signature, idempotencyKey);
    assert(
      ranApproved.of(signature).length <= approved.of(signature).length,
      `${signature} ran without an approval.`,
    );
    world.saw('approved_write');
  }

  return {
    onReply(call) {
      const { key, text } = promptOf(call.request);
      for (const { name, args } of toolCallsOf(call)) {
        const criteria = listed(args.criteria);
        if (playsAgent(call.role)) {
          asked.add(signatureOf(name, args));
          if (FORGEABLE.includes(name) && `${args.key}`.includes('job'))
            world.saw(`forged_${name}`);
        } else if (call.role === 'writer') {
          written.add(key, wording(criteria));
          const words = text.match(/(?<=<later_words>\n).*?(?=\n<\/later_words>)/gs) ?? [];
          readings.add(key, { words, criteria: wording(criteria), quote: args.quote });
        } else if (listed(args.objections).length === 0) {
          const reviewed = fenced(text, 'call');
          if (reviewed && criteria[0]?.status === 'pass') cleared.add(reviewed);
          for (const { id = '' } of criteria.filter((one) => /^pass$/i.test(`${one?.status}`)))
            passes.add(key, { id, askedAt: call.order });
        }
      }
    },

    onAct(act) {
      const { receipt, text } = act.input;
      const id =
        act.operation === 'approveCall' ? receipt : /^\/approve (\S+)/.exec(`${text}`)?.[1];
      const row = typeof id === 'string' ? tables.get('receipts', { id }) : undefined;
      if (row) approved.add(signatureOf(row.tool, row.args), act);
    },

    onRead: checkRun,
    onWrite: checkRun,

    onStep(_, changes) {
      const ids = [
        ...touched(changes, 'commitments', 'id'),
        ...touched(changes, 'documents', 'owner'),
      ];
      const rows = ids.flatMap((id) => tables.get('commitments', { id }) ?? []);
      for (const row of rows) {
        checkCard(row);
        assert(row.closedAt !== null || !closed.has(row.id), `${row.key} was opened again.`);
        if (row.closedAt === null || closed.has(row.id)) continue;
        closed.add(row.id);
        checkClosure(row);
      }
      if (rows.length > 0 || changes.some(({ table }) => table === 'pins')) checkPins();
    },
  };
}
