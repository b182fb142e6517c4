/** The core with the features of `index.ts`, and the lists that follow from that. */

import { compose } from '../core/composition/compose.ts';
import type { Composition } from '../core/protocols/feature.ts';
import type { Role } from '../core/protocols/model.ts';
import { RUN_CHECK } from '../core/tools/catalog.ts';
import type { ActorKind } from '../kernel/transaction.ts';
import * as features from './index.ts';

/** Naming them in a type takes their additions to the core's types along to whoever imports this. */
export const FEATURES: typeof features = features;

export const composition: Composition = compose(Object.values(FEATURES));

export const { settingsSchema } = composition;
export const ACTOR_KINDS = Object.keys(composition.charts) as ActorKind[];
export const ROLES = Object.keys(composition.roles) as Role[];
export const SUBAGENT_ROLES = ROLES.filter((role) => role !== 'agent');
export const COMMAND_NAMES = [...composition.commands.keys()];

export function isHostToolName(name: string): boolean {
  return (
    name === RUN_CHECK ||
    composition.hostTools.some(({ spec, givesWay }) => spec.name === name && !givesWay)
  );
}
