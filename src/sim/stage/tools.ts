/** Puts an agent's tools under watch: each run is recorded, and faults strike around it. */

import type { Json } from '../../../actors/kernel/json.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { type Tool, type ToolContext, UnknownResult } from '../../../host/adapters/tools/port.ts';
import { forever, type Life } from '../world/clock.ts';
import type { ToolRun } from '../world/record.ts';
import type { World } from '../world/world.ts';

/** The arguments as the model gave them, beside what the tool's schema made of them. */
interface Both {
  given: Json;
  value: unknown;
}

export function watchedTool(world: World, life: Life, tool: Tool): Tool<Both> {
  const { name, effect, needsApproval, needsReview, target, recover } = tool;
  const isWrite = effect !== 'read';

  async function run({ given, value }: Both, context: ToolContext): Promise<unknown> {
    if (life.isOver) return forever();
    world.check('onEffect', `A call of ${name}`, life);
    const { fault, downMs } = world.faults.at(isWrite ? 'write' : 'read') ?? {};
    if (fault === 'crash_before_write') return world.crashHere(life, downMs);
    if (fault === 'write_fails' || fault === 'read_fails') throw new Error('it was turned down');

    const { conversation, commitments, idempotencyKey } = context;
    const entry: ToolRun = {
      ...world.stamp(),
      tool: name,
      effect,
      args: given,
      target: target?.(value),
      conversation,
      commitments,
      idempotencyKey,
      hasFailed: false,
    };
    (isWrite ? world.record.writes : world.record.reads).push(entry);
    if (isWrite) world.note('tool', () => `${name} ${headline(JSON.stringify(given), 100)}`);

    try {
      entry.result = await tool.run(value, context);
    } catch (error) {
      entry.hasFailed = !(error instanceof UnknownResult);
      throw error;
    } finally {
      world.check(isWrite ? 'onWrite' : 'onRead', entry);
    }

    if (fault === 'crash_after_write') return world.crashHere(life, downMs);
    if (fault === 'write_hangs') return forever();
    const stall = world.stallAt(isWrite ? 'slow_write' : 'slow_read', life, idempotencyKey);
    if (stall) await stall;
    await world.addLatency(life, 'tools');
    if (fault) throw new UnknownResult('the line went dead');
    return entry.result;
  }

  /** Notes among `keys` the calls for which the tool asks. */
  const noting =
    (needs: Tool['needsApproval'], keys: Set<string> | undefined) =>
    async ({ value }: Both, context: ToolContext): Promise<boolean> => {
      const isAsked = typeof needs === 'function' ? await needs(value, context) : true;
      if (isAsked) keys?.add(context.idempotencyKey);
      return isAsked;
    };
  const reviewed = tool.onObjection === 'approver' ? undefined : world.reviewed;

  return {
    ...tool,
    run,
    validate(given) {
      const pair = (checked: Awaited<ReturnType<Tool['validate']>>) =>
        'value' in checked ? { value: { given: given as Json, value: checked.value } } : checked;
      const checked = tool.validate(given);
      return checked instanceof Promise ? checked.then(pair) : pair(checked);
    },
    target: target && (({ value }) => target(value)),
    needsApproval: needsApproval && noting(needsApproval, world.guarded),
    needsReview: needsReview && noting(needsReview, reviewed),
    recover:
      recover &&
      (({ value }, note, context) => {
        if (life.isOver) return forever();
        const isUnderway = world.underway.has(context.idempotencyKey);
        return isUnderway ? { happened: false } : recover(value, note, context);
      }),
  };
}
