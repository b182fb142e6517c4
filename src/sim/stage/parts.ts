/** What one host's process is given in place of models, tools, files and a chat platform. */

import { type Logger, pino } from 'pino';
import type { ModelFunction } from '../../../host/adapters/models/port.ts';
import type { Agent, AgentDefinition } from '../../../host/control/agents.ts';
import type { HostOptions, Ports } from '../../library/host/options.ts';
import { castModel } from '../cast/model.ts';
import type { Life } from '../world/clock.ts';
import {
  fileTools,
  hasFiles,
  READ_LOG,
  SAFEGUARDS,
  sharedFiles,
  WRITE_FILE,
} from '../world/files.ts';
import { emptyWorkspace, progressTool } from '../world/stand-ins.ts';
import { TRACKER } from '../world/tracker.ts';
import { AGENT, type World } from '../world/world.ts';
import { chatPlatform, PLATFORM } from './chat.ts';
import { watchedTool } from './tools.ts';

export const logger: Logger = pino({ level: 'silent' });

/** Whatever could reach a real model, file, command or server is left out. */
const REAL = ['checkFunctions', 'namedHelpers', 'workspace', 'mcp', 'outside', 'protect'];

function definitionOf(world: World, model: ModelFunction): AgentDefinition {
  const { subject, plan } = world;
  const { models, tools = [], checks, digest, ...rest } = subject.agent ?? {};
  const settings = Object.fromEntries(
    Object.entries(rest).filter(([name]) => !REAL.includes(name)),
  );
  const added = [
    progressTool(world),
    ...world.tracker.tools(),
    ...(hasFiles(world) ? fileTools(world) : []),
  ];
  const byName = Object.fromEntries(added.map((tool) => [tool.name, tool]));

  return {
    ...plan.limits,
    ...settings,
    // The simulated people and operators go by these words.
    voice: 'technical',
    ...(checks && { checks: checks.filter((check) => 'tool' in check) }),
    ...(digest && { digest: { ...digest, connector: digest.connector && PLATFORM } }),
    id: AGENT,
    model,
    models: plan.hasSecondVerifier || models?.second_verifier ? { second_verifier: model } : {},
    tools: Array.isArray(tools) ? [...tools, ...added] : { ...tools, ...byName },
  };
}

function refit(world: World, life: Life, agent: Agent): Agent {
  const files = hasFiles(world) && {
    workspace: sharedFiles(world, life),
    hasWorkspace: true,
    hasOwnWorkspaces: false,
    settings: { ...agent.settings, ...SAFEGUARDS },
  };
  world.settings = files ? files.settings : agent.settings;
  const all = [...agent.implementations.values()];
  world.tools = all.filter(
    ({ name }) => !name.startsWith(TRACKER) && !(files && [WRITE_FILE, READ_LOG].includes(name)),
  );
  const tools = all.map((tool) => [tool.name, watchedTool(world, life, tool)] as const);
  return {
    ...agent,
    implementations: new Map(tools),
    ...(world.plan.hasOwnWorkspaces && {
      workspace: emptyWorkspace(world, life),
      hasOwnWorkspaces: true,
    }),
    ...files,
  };
}

export function partsOf(world: World, life: Life): { options: HostOptions; ports: Ports } {
  const model = castModel(world, life, () => {
    world.check('onEffect', 'A model call', life);
    const crash = world.faults.at('call');
    if (crash) world.crash(crash.downMs, life);
  });
  return {
    options: {
      data: ':memory:',
      agents: [definitionOf(world, model)],
      connectors: [chatPlatform(world, life)],
      workers: 0,
      logger,
    },
    ports: { clock: life.clock, ids: world.ids, refit: (agent) => refit(world, life, agent) },
  };
}
