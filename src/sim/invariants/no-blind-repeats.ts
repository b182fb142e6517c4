/** A write or send whose result is unknown is never just made again, and waits for a person. */

import assert from 'node:assert';
import { Groups, signatureOf, type ToolRun, toolCallsOf } from '../world/record.ts';
import { type Hooks, touched } from '../world/watcher.ts';
import type { World } from '../world/world.ts';

export function noBlindRepeats(world: World): Partial<Hooks> {
  const { tables } = world;
  /** By signature: when a model asked for such a call, and each time that one took effect. */
  const asked = new Groups<number>();
  const landed = new Groups<ToolRun>();
  const signatures = new Map<string, string>();
  /** By receipt: the writes that took effect, and since when the host has said that it cannot tell. */
  const doubts = new Map<string, { target: string | undefined; since: number }>();
  const recorded = new Set<string>();
  const arrivals = new Groups<number>();
  const resent = new Groups<number>();

  function checkReceipts(): void {
    for (const { id, tool, args, status, result, effect } of tables.find('receipts')) {
      const signature = signatureOf(tool, args);
      const { code } = (result as { error?: { code?: string } } | null)?.error ?? {};
      if (code === 'target_reserved') world.saw(code);
      if (status === 'uncertain') {
        const notice = tables.get('messages', { id: `uncertain:${id}` });
        assert(notice?.text.includes(id), `Nobody was asked what became of ${signature}.`);
      }

      // Where a model asked for the same call twice, a write cannot be tied to its receipt.
      const hasLanded = landed.of(signature).length > 0 && asked.of(signature).length === 1;
      assert(
        effect !== 'write' || !hasLanded || status === 'succeeded' || status === 'uncertain',
        `${signature} took effect, but its receipt says "${status}".`,
      );
    }
  }

  return {
    onReply(call) {
      for (const { name, args } of toolCallsOf(call))
        asked.add(signatureOf(name, args), world.stamp().order);
    },

    onAct({ operation, input, order }) {
      if (operation === 'resolveDelivery' && input.action === 'resend')
        resent.add(String(input.id), order);
      if (operation !== 'recordResult') return;
      recorded.add(String(input.receipt));
      world.saw('recorded');
    },

    onStep(_, changes) {
      for (const id of touched(changes, 'receipts', 'id')) {
        const receipt = tables.get('receipts', { id });
        if (receipt?.status !== 'uncertain' || doubts.has(id)) continue;
        const write = landed.of(signatureOf(receipt.tool, receipt.args)).at(-1);
        doubts.set(id, { target: write?.target, since: world.stamp().order });
      }
    },

    onWrite(write) {
      const { tool, args, effect, target, idempotencyKey } = write;
      const signature = signatureOf(tool, args);
      const isSameCall = (other: ToolRun): boolean => other.idempotencyKey === idempotencyKey;
      assert(
        signature === (signatures.get(idempotencyKey) ?? signature),
        `${signature} ran under the idempotency key of another call.`,
      );
      signatures.set(idempotencyKey, signature);
      if (write.hasFailed) return;

      if (landed.of(signature).some(isSameCall)) {
        assert(effect === 'idempotent_write', `${signature} took effect twice.`);
        world.saw('idempotent_repeat');
        return;
      }
      landed.add(signature, write);
      assert(
        landed.of(signature).length <= asked.of(signature).length,
        `${signature} took effect more often than it was asked for.`,
      );

      const [askedAt = 0] = asked.of(signature);
      for (const [id, doubt] of doubts) {
        const isInTheWay = target !== undefined && doubt.target === target && doubt.since < askedAt;
        assert(
          !isInTheWay || recorded.has(id),
          `${signature} touched "${target}" while the result of ${id} there was unknown.`,
        );
      }
    },

    onSend({ id, order }) {
      arrivals.add(id, order);
      assert(arrivals.of(id).length <= 1 + resent.of(id).length, `Message ${id} arrived twice.`);
    },

    atRest() {
      checkReceipts();
      for (const { id, state, decidedBy, conversation } of tables.find('deliveries')) {
        const hasArrived = arrivals.of(id).length > 0;
        world.saw(`${state}_message`);
        if (state === 'uncertain' || decidedBy !== null) continue;
        if (state === 'withdrawn' && world.mayBeErased(conversation)) continue;
        assert(
          hasArrived === (state === 'sent'),
          `Message ${id} ${hasArrived ? 'arrived' : 'never arrived'}, but its record says "${state}".`,
        );
      }
    },
  };
}
