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
function merged<T>(what: string, entries: [string, T][]): Record<string, T> {
  const taken = entries.find(
    ([name], index) => entries.findIndex(([other]) => other === name) < index,
  );
  if (taken) throw new Error(`The ${what} "${taken[0]}" is defined twice`);
  return Object.fromEntries(entries);
}

export function compose(features: readonly Feature[]): Composition {
  const all = [CORE, ...features];
  const roles = merged(
    'role',
    all.flatMap(({ roles = {} }) => Object.entries(roles)),
  );
  const charts = all.flatMap(({ charts = [] }) => charts);
  const tools = new Set([
    ...CORE_TOOLS,
    ...Object.values(roles).flatMap(({ owes }) => owes ?? []),
    ...features.flatMap(({ tools }) => tools?.all ?? []),
  ]);

  return {
    features,
    roles: roles as Composition['roles'],
    charts: merged(
      'chart',
      charts.map((chart) => [chart.machine.id, chart]),
    ) as Composition['charts'],
    commands: new Map(
      Object.entries(
        merged(
          'command',
          all.flatMap(({ commands = {} }) => Object.entries(commands)),
        ),
      ),
    ),
    wordings: merged<unknown>(
      'notice',
      all.flatMap(({ wordings = {} }) => Object.entries(wordings)),
    ) as Composition['wordings'],
    hostTools: Object.values(
      merged(
        'tool',
        [...tools].map((tool) => [tool.spec.name, tool]),
      ),
    ),
    settingsSchema: settingsSchemaOf(
      Object.keys(roles),
      merged(
        'setting',
        features.flatMap(({ settings = {} }) => Object.entries(settings)),
      ),
    ),
  };
}
