/** What a user brings to a simulation. */

import { z } from 'zod';
import { ROLES } from '../../../actors/features/composition.ts';
import type { Json } from '../../../actors/kernel/json.ts';
import { describeIssues } from '../../../actors/kernel/refusal.ts';
import type { ModelFunction } from '../../../host/adapters/models/port.ts';
import type { AgentDefinition } from '../../../host/control/agents.ts';
import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import { suggest } from '../../../host/kernel/nearest.ts';
import type { Dice } from './dice.ts';
import { standInTools } from './stand-ins.ts';
import type { Run } from './watcher.ts';

/** A second verifier is played by the verifier's model. */
const PLAYABLE = ROLES.filter((role) => role !== 'second_verifier');

/** zod can tell that a value is a function, and no more. */
export const functionOf = <T>(): z.ZodType<T, T> => z.function() as never;

const ruleSchema = functionOf<(run: Run) => void>().optional();

const invariantSchema = z
  .strictObject({
    name: z.string().min(1),
    /** Called after every step of the host, and after every write. */
    always: ruleSchema,
    /** Called once the faults have stopped and the host has come to rest. */
    atRest: ruleSchema,
  })
  .refine(({ always, atRest }) => always ?? atRest, { error: 'needs always or atRest' });

/** A rule of your own. Each function is synchronous, and throws if the rule is broken. */
export type Invariant = z.output<typeof invariantSchema>;

const subjectSchema = z.strictObject({
  /** Its settings and tools. The tools really run, so they must be fakes. Its models are not used. */
  agent: (z.looseObject({}) as z.ZodType<Partial<AgentDefinition>>).optional(),
  /** By tool: arguments for the characters to call it with. Default: drawn from its schema. */
  args: z.record(z.string(), functionOf<(dice: Dice) => Json>()).optional(),
  invariants: z.array(invariantSchema).optional(),
  /** Plays these roles in place of the characters. It must not depend on time or chance. */
  models: z.partialRecord(z.enum(PLAYABLE), functionOf<ModelFunction>()).optional(),
});

export type Subject = z.output<typeof subjectSchema>;

/** Called before each run, so that every run begins with fresh fakes. */
export type Setup = () => Subject;

export function subjectOf(setup: Setup | undefined): Subject {
  let subject: Subject;
  try {
    subject = setup ? setup() : {};
  } catch (error) {
    throw new PinholdError('bad_config', `setup: threw: ${messageOf(error)}`, { cause: error });
  }

  const checked = subjectSchema.safeParse(subject);
  if (!checked.success || subject instanceof Promise) {
    const problem = checked.error ? describeIssues(checked.error.issues) : 'it gave a promise';
    throw new PinholdError(
      'bad_config',
      `setup: must return {agent, args, invariants, models} at once: ${problem}.`,
    );
  }
  // The stand-ins have state, so they too are made once for the run and not for each host.
  const tools = subject.agent?.tools ?? standInTools();
  const names = Array.isArray(tools) ? tools.map(({ name }) => name) : Object.keys(tools);
  const stray = Object.keys(subject.args ?? {}).find((name) => !names.includes(name));
  if (stray) {
    const problem = `setup: args: there is no tool "${stray}". ${suggest(stray, names)}`;
    throw new PinholdError('bad_config', problem);
  }
  return { ...subject, agent: { ...subject.agent, tools } };
}
