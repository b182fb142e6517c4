/** What a character knows and can do in one model call. */

import type { ModelReply, ModelRequest } from '../../../actors/core/protocols/model.ts';
import type { Tool } from '../../../host/adapters/tools/port.ts';
import type { Life } from '../world/clock.ts';
import type { Dice } from '../world/dice.ts';
import { type Contents, hasFiles } from '../world/files.ts';
import { PROGRESS } from '../world/stand-ins.ts';
import type { World } from '../world/world.ts';
import { drawArguments } from './arguments.ts';
import { type Prompt, promptOf } from './prompt.ts';

export interface Scene extends Prompt, Dice {
  /** Whether a person has just asked, and whether the turn has done more than take the work on. */
  isAsked: boolean;
  hasWorked: boolean;
  /** Text and a name that were never used before, marked with the conversation. */
  words(): string;
  name(kind: string): string;
  /** The truth, which only a character that plays it straight looks at. */
  isDone(key: string): boolean;
  /** What the workspace holds, if there is one, and a way to change it behind the host's back. */
  files: Contents | undefined;
  meddle(change: Partial<Contents>): void;
  sleep(ms: number): Promise<void>;

  commit(): ModelReply;
  spawn(): ModelReply;
  /** Does the work with one of the agent's writes, of the preferred sort if it has any. */
  work(key: string, prefer?: (tool: Tool) => boolean): ModelReply;
  look(): ModelReply;
  answer(): ModelReply;
}

/** It may throw, never answer, or give what is no reply at all. */
export type Character = (scene: Scene) => unknown;

export const call = (name: string, args: unknown = {}): ModelReply => ({
  toolCalls: [{ name, args }],
});

export const calls = (...replies: ModelReply[]): ModelReply => ({
  toolCalls: replies.flatMap(({ toolCalls = [] }) => toolCalls),
});

/** Makes up its mind when it is asked, and is long in saying so. */
export const slowly =
  (character: Character, delaysMs: number[]): Character =>
  async (scene) => {
    const reply = character(scene);
    await scene.sleep(scene.pick(delaysMs));
    return reply;
  };

/** An exact check that passes once any work has been done for the commitment. */
export const doneCheck = (key: string) =>
  ({ tool: PROGRESS, args: { key }, path: '/done', op: 'equals', value: true }) as const;

export function sceneFor(world: World, life: Life, request: ModelRequest): Scene {
  const { role } = request;
  const prompt = promptOf(request);
  const room = prompt.room ?? 'any';
  const dice = world.dice(`${role} ${room}`);

  const words = (): string => `${room}#${world.stamp().order}`;
  const name = (kind: string): string => `${room}-${kind}${world.stamp().order}`;
  const use = ({ name, parameters }: Tool): ModelReply =>
    call(name, world.subject.args?.[name]?.(dice) ?? drawArguments(parameters, dice, words));
  const answer = (): ModelReply =>
    role === 'helper' && prompt.owned.length === 0
      ? call('reply', { text: words() })
      : { text: `Done ${words()}.` };

  return {
    ...prompt,
    ...dice,
    isAsked: !prompt.isNudged && prompt.used.length === 0,
    hasWorked: prompt.used.some(({ name }) => name !== 'commit' && name !== 'resume_commitment'),
    words,
    name,
    isDone: (key) => world.isDone(key),
    files: hasFiles(world) ? world.files.at() : undefined,
    meddle: (change) => world.files.write(world.stamp().order, change),
    sleep: life.sleep,

    commit: () => call('commit', { key: name('job'), description: words() }),
    spawn: () => call('spawn', { prompt: `Subtask ${words()}`, inherit: dice.chance(0.3) }),
    work(key, prefer = () => true) {
      const writes = world.tools.filter(({ effect }) => effect !== 'read');
      if (writes.length > 0)
        return use(dice.pick(writes.some(prefer) ? writes.filter(prefer) : writes));
      world.answered.add(key);
      return answer();
    },
    look: () => use(dice.pick(world.tools.filter(({ effect }) => effect === 'read'))),
    answer,
  };
}
