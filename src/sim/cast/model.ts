/** The model that every role calls. It hands each call to a character, and records it. */

import type { ModelReply, ModelRequest } from '../../../actors/core/protocols/model.ts';
import { headline } from '../../../actors/kernel/text.ts';
import type { ModelFunction } from '../../../host/adapters/models/port.ts';
import { messageOf } from '../../../host/kernel/errors.ts';
import { forever, type Life } from '../world/clock.ts';
import { type ModelCall, toolCallsOf } from '../world/record.ts';
import type { World } from '../world/world.ts';
import { CHARACTERS, PART_OF } from './characters.ts';
import { type Character, sceneFor } from './scene.ts';

const USAGE = { inputTokens: 60, outputTokens: 40 };

function describe(call: ModelCall): string {
  const used = toolCallsOf(call).map(({ name, args }) => {
    const statuses = [args.criteria].flat().map((one) => (one as { status?: string })?.status);
    return [name, args.key, args.reason, ...statuses].filter(Boolean).join(' ');
  });
  if (used.length > 0) return `calls ${used.join(', ')}`;
  return `says ${headline(JSON.stringify(call.reply?.text ?? null), 80)}`;
}

function playerOf(world: World, life: Life, request: ModelRequest): [string, ModelFunction] {
  const { role } = request;
  const part = PART_OF[role];
  const models: Partial<Record<string, ModelFunction>> = world.subject.models ?? {};
  const own = models[role] ?? models[part];
  if (own) return ['yours', own];

  const scene = sceneFor(world, life, request);
  const name = scene.pick(world.plan.cast[part] ?? []);
  const characters: Record<string, Character> = CHARACTERS[part];
  return [name, () => characters[name]?.(scene) as ModelReply];
}

/** `strike` is the chance for a fault to kill the calling process in the middle of the call. */
export function castModel(world: World, life: Life, strike: () => void): ModelFunction {
  return async (request, options) => {
    if (life.isOver) return forever();
    const { role } = request;
    const call: ModelCall = { ...world.stamp(), role, request };
    world.record.calls.push(call);
    world.saw(role);
    world.check('onCall', call);
    strike();
    if (life.isOver) return forever();

    const [name, play] = playerOf(world, life, request);
    if (name === 'silent') world.note(role, () => '(silent) never answers');
    let reply: ModelReply;
    try {
      reply = (await play(request, options)) as ModelReply;
      await world.addLatency(life, role);
    } catch (error) {
      world.note(role, () => `(${name}) fails: ${messageOf(error)}`);
      throw error;
    }
    if (life.isOver || options.signal.aborted) return forever();

    call.reply = reply && { usage: USAGE, ...reply };
    world.note(role, () => `(${name}) ${describe(call)}`);
    world.check('onReply', call);
    return call.reply;
  };
}
