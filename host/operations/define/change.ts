/** How an operation changes an agent's state. */

import { HOST } from '../../../actors/core/agent/block.ts';
import { type Message, nameSchema } from '../../../actors/core/conversation/accept.ts';
import { type AuditEntry, audit } from '../../../actors/core/tables/audit.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { isRefusal, type Refusal } from '../../../actors/kernel/refusal.ts';
import { atOnce, type Sliced } from '../../../actors/kernel/slices.ts';
import { textSchema } from '../../../actors/kernel/text.ts';
import type { Core } from '../../engine/core.ts';
import { inSteps } from '../../engine/loop/in-steps.ts';
import type { Step } from '../../engine/loop/step.ts';
import { unlessRefused } from '../../kernel/errors.ts';
import type { Cancel } from '../../kernel/ports.ts';
import { abortable, atMost } from '../../kernel/ports.ts';

/** Runs one step for the agent, and resolves once it is durable. */
export async function change<T>(
  core: Core,
  agent: string,
  cause: string,
  run: (step: Step) => T | Refusal,
): Promise<T> {
  core.agent(agent);
  return core.loop.submit({ agent, cause, run }).then(unlessRefused);
}

/** `change` for work that may take several steps, with no other of the agent's between them. */
export async function longChange<T>(
  core: Core,
  agent: string,
  cause: string,
  run: (step: Step) => Sliced<T | Refusal>,
): Promise<T> {
  core.agent(agent);
  return inSteps(core, agent, cause, run, { isAlone: true }).then(unlessRefused);
}

/** For taking in a message. Only files and members can make that long, and a plain step costs less. */
export function messageChange<T>(
  core: Core,
  agent: string,
  { attachments, members }: Message,
  run: (step: Step) => Sliced<T | Refusal>,
): Promise<T> {
  return attachments || members
    ? longChange(core, agent, 'message', run)
    : change(core, agent, 'message', (step) => atOnce(run(step)));
}

/** `change` for a person's decision. Unless it is refused, the same step puts it in the audit trail. */
export function auditedChange<T>(
  core: Core,
  agent: string,
  cause: string,
  entry: AuditEntry,
  run: (step: Step) => T | Refusal,
): Promise<T> {
  return change(core, agent, cause, (step) => {
    const result = run(step);
    if (!isRefusal(result)) audit(step, entry);
    return result;
  });
}

/** Puts a decision about the whole host in the audit trail. */
export function hostChange(core: Core, cause: string, entry: AuditEntry): Promise<void> {
  return core.loop.submit({ agent: HOST, cause, run: (step) => audit(step, entry) });
}

/** Waits until one of the agent's commits has made `isSo` true, but no longer than `ms`. Rejects if `signal` aborts. */
export async function until(
  core: Core,
  agent: string,
  ms: number,
  isSo: () => boolean,
  signal?: AbortSignal,
): Promise<void> {
  if (isSo()) return;
  let stopListening: Cancel | undefined;
  const reached = new Promise<void>((resolve) => {
    stopListening = core.observers.listen(agent, () => isSo() && resolve());
  });
  await atMost(core.clock, ms, signal ? abortable(reached, signal) : reached);
  stopListening?.();
  signal?.throwIfAborted();
}

/** Who decides, and why. Both go on the record. */
export const attribution = {
  by: nameSchema.default('operator'),
  reason: textSchema(LIMITS.pinBytes),
};
