/** What was acknowledged survives and takes effect once, and nothing leaves before its commit. */

import assert from 'node:assert';
import { canonical, type Json } from '../../../actors/kernel/json.ts';
import type { TableName } from '../../../host/record/tables.ts';
import { promptOf } from '../cast/prompt.ts';
import { type Act, signatureOf } from '../world/record.ts';
import type { Hooks } from '../world/watcher.ts';
import type { World } from '../world/world.ts';

const ENDINGS: Partial<Record<Act['operation'], string>> = {
  cancelCommitment: 'cancelled',
  closeCommitment: 'closed_incomplete',
};

/** The database must end up holding exactly what was committed to these. */
const COMPARED: TableName[] = ['commitments', 'messages', 'pins', 'receipts', 'timers', 'outbox'];

const ERASED_KEY = 'commitment:erased';

/** A reply whose words were never used before, so that a second copy is a repeat. */
const UNIQUE_REPLY = /^Done \w+#\d+\.$/;

/** The same for two lists exactly when they have the same rows. */
export function rowsIn(rows: readonly object[]): string {
  const withoutNulls = (row: object): string =>
    canonical(JSON.parse(JSON.stringify(row, (_, value) => value ?? undefined)) as Json);
  return rows.map(withoutNulls).sort().join('\n');
}

export function durability(world: World): Partial<Hooks> {
  const { tables, record } = world;
  const happened = new Set<string>();

  function once(what: string): void {
    assert(!happened.has(what), `${what} twice.`);
    happened.add(what);
  }

  function afterCommit(what: string): void {
    assert(!world.isInTransaction, `${what} inside a transaction that could still fail.`);
  }

  function checkKept({ operation, input }: Act): void {
    const { id = '', reason, receipt } = input as Record<string, string | undefined>;
    const lost = `${operation} ${receipt ?? id} was acknowledged, but is not in the record`;

    if (operation === 'sendMessage') {
      assert(tables.get('messages', { id, role: 'user' }), `${lost}.`);
    } else if (receipt) {
      assert(tables.get('receipts', { id: receipt })?.decidedBy, `${lost}.`);
    } else if (operation.endsWith('Commitment') && reason) {
      const times = tables.find('history', { commitment: id, reason }).length;
      const { status, origin = '' } = tables.get('commitments', { id }) ?? {};
      assert(
        (times > 0 || world.mayBeErased(origin)) && status === (ENDINGS[operation] ?? status),
        `${lost}.`,
      );
    }
  }

  return {
    onAcknowledged: checkKept,

    onStep({ announcements }, changes) {
      for (const [origin, told] of announcements) {
        if (told.type === 'commitment' && told.status === 'completed')
          once(`${told.commitment} was completed`);
        if (told.type !== 'message') continue;

        if (told.role === 'user')
          once(`Message ${told.id} in ${world.nameOf(origin)} was taken in`);
        else if (UNIQUE_REPLY.test(told.text)) once(`"${told.text}" was posted`);
        else if (told.role === 'notice' && told.text.startsWith('Verified:'))
          once(`The result of ${told.commitment} was told`);
      }
      for (const change of changes) {
        if (change.op !== 'put' || change.table !== 'transcript') continue;
        const { role, text = '' } = change.row.entry as { role: string; text?: string };
        if (role === 'assistant' && UNIQUE_REPLY.test(text)) once(`"${text}" entered a transcript`);
      }
    },

    onCall({ role, request }) {
      afterCommit(`The ${role}'s model was called`);
      if (role !== 'writer') return;
      const { key } = promptOf(request);
      assert(
        tables.get('commitments', { key }) ?? tables.get('commitments', { key: ERASED_KEY }),
        `A writer was called for ${key}, which is not stored.`,
      );
    },

    onWrite({ tool, args }) {
      afterCommit(`${tool} ran`);
      const signature = signatureOf(tool, args);
      const isStarted = tables
        .find('receipts', { tool, status: 'started' })
        .some((receipt) => signatureOf(tool, receipt.args) === signature);
      assert(isStarted, `${signature} ran before its receipt was committed.`);
    },

    onSend({ id }) {
      afterCommit(`Message ${id} was sent`);
      const state = tables.get('deliveries', { id })?.state;
      assert(state === 'sending', `Message ${id} was sent while its record said "${state}".`);
    },

    onEvent(event) {
      // From another host, an event may arrive after what it tells of has been erased.
      if (world.plan.hosts && world.mayBeErased(event.conversation)) return;
      if (event.type === 'message') {
        const { id, role, text } = event;
        const isStored = tables
          .find('messages', { id, role })
          .some((row) => row.text === text || row.state === 'withheld');
        assert(isStored, `A subscriber heard of message ${id} before it was committed.`);
      } else if (event.type === 'commitment') {
        const { commitment, version, status, key } = event;
        const isStored = tables.get('history', { commitment, version })?.status === status;
        assert(isStored, `A subscriber heard that ${key} is ${status} before it was committed.`);
      }
    },

    atRest() {
      const { service } = world.agent.value;
      for (const act of record.acts) {
        if (act.isAcknowledged) checkKept(act);
        if (act.operation !== 'sendMessage') continue;

        const row = tables.get('messages', { id: String(act.input.id), role: 'user' });
        if (!act.isAcknowledged) world.saw(row ? 'stored_unacknowledged' : 'never_stored');
        const isWaiting = row?.state === 'queued' || row?.state === 'taken';
        assert(!isWaiting || service === 'paused', `Message ${row?.id} was never answered.`);
      }
    },

    onKept(kept) {
      for (const table of COMPARED) {
        const isSame = rowsIn(kept.find(table, {})) === rowsIn(tables.find(table));
        assert(isSame, `The table "${table}" is not what was committed to it.`);
      }
    },
  };
}
