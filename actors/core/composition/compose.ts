/** Puts the core together with some features. */

import { agentChart } from '../agent/chart.ts';
import { callChart } from '../call/chart.ts';
import { commitmentChart } from '../commitment/chart.ts';
import { conversationChart } from '../conversation/chart.ts';
import { CORE_COMMANDS } from '../conversation/commands.ts';
import { deliveryChart } from '../delivery/chart.ts';
import type { Composition, Feature } from '../protocols/feature.ts';
import { settingsSchemaOf } from '../protocols/settings.ts';
import { turnChart } from '../turn/chart.ts';
import { verificationChart } from '../verification/chart.ts';
import { ANSWER_WORDINGS } from '../voice/answers.ts';
import { HOST_WORDINGS } from '../voice/host.ts';
import { WORK_WORDINGS } from '../voice/work.ts';
import { workspaceChart } from '../workspace/chart.ts';
import { CORE_ROLES, CORE_TOOLS } from './roles.ts';

const CORE: Feature = {
  charts: [
    agentChart,
    conversationChart,
    turnChart,
    callChart,
    commitmentChart,
    verificationChart,
    deliveryChart,
    workspaceChart,
  ],
  roles: CORE_ROLES,
  commands: CORE_COMMANDS,
  wordings: { ...WORK_WORDINGS, ...HOST_WORDINGS, ...ANSWER_WORDINGS },
};

/** Throws if two bring the same name. */
function merged<T>(what: string, parts: (Record<string, T> | undefined)[]): Record<string, T> {
  const entries = parts.flatMap((part = {}) => Object.entries(part));
  const taken = entries.find(
    ([name], index) => entries.findIndex(([other]) => other === name) < index,
  );
  if (taken) throw new Error(`The ${what} "${taken[0]}" is defined twice`);
  return Object.fromEntries(entries);
}

export function compose(features: readonly Feature[]): Composition {
  const all = [CORE, ...features];
  const each = <Part extends keyof Feature>(part: Part) => all.map((feature) => feature[part]);

  const roles = merged('role', each('roles'));
  const charts = all.flatMap(({ charts = [] }) => charts.map((one) => ({ [one.machine.id]: one })));
  const tools = new Set([
    ...CORE_TOOLS,
    ...Object.values(roles).flatMap(({ owes }) => owes ?? []),
    ...features.flatMap(({ tools }) => tools?.all ?? []),
  ]);
  const toolsByName = [...tools].map((tool) => ({ [tool.spec.name]: tool }));

  return {
    features,
    roles: roles as Composition['roles'],
    charts: merged('chart', charts) as Composition['charts'],
    commands: new Map(Object.entries(merged('command', each('commands')))),
    wordings: merged<unknown>('notice', each('wordings')) as Composition['wordings'],
    hostTools: Object.values(merged('tool', toolsByName)),
    settingsSchema: settingsSchemaOf(Object.keys(roles), merged('setting', each('settings'))),
  };
}
