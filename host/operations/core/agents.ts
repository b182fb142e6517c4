/** Making, changing and stopping agents while the host runs. */

import { z } from 'zod';
import { blockOn, HOST } from '../../../actors/core/agent/block.ts';
import * as configure from '../../../actors/core/agent/configure.ts';
import { openCount } from '../../../actors/core/commitment/admission.ts';
import * as decisions from '../../../actors/core/commitment/decisions.ts';
import type { Overrides, Settings } from '../../../actors/core/protocols/settings.ts';
import { readDocument, removeDocument, writeDocument } from '../../../actors/kernel/documents.ts';
import { jsonSchema } from '../../../actors/kernel/json.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { agentIdSchema } from '../../control/agents.ts';
import type { Core } from '../../engine/core.ts';
import { PinholdError, unlessRefused } from '../../kernel/errors.ts';
import {
  attribution,
  change,
  operation,
  type Page,
  pageFields,
  pageOf,
} from '../define/operation.ts';

export interface AgentItem {
  id: string;
  version: number;
  /** `stopped` is the host-wide stop. `paused` follows refused credentials. */
  state: 'serving' | 'paused' | 'disabled' | 'stopped';
  like: string | null;
  open: number;
  capacity: number;
  tools: string[];
  /** As they apply now. */
  settings: Settings;
  /** The part of them that was changed at run time. */
  overrides: Overrides;
}

export interface NewAgent extends AgentItem {
  /** Why its commitments could not be set up and are off, if so. */
  problem: string | null;
}

/** Any part of the settings. A `null` puts that setting back to what the definition says. */
const patchSchema = z.record(z.string(), jsonSchema);

function agentItem(core: Core, id: string): AgentItem {
  const view = core.loop.view(id);
  const { version = 1, like = null, overrides = {} } = view.peek('agent', id)?.context ?? {};
  return {
    id,
    version,
    state: blockOn(view)?.kind ?? 'serving',
    like,
    open: openCount(view, id),
    capacity: view.settings.openCommitments,
    tools: [...view.tools.keys()],
    settings: view.settings,
    overrides,
  };
}

export const listAgents = operation({
  summary: 'The hosted agents, in order of id.',
  input: z.strictObject(pageFields),
  run(core, { limit, after = '' }): Page<AgentItem> {
    const ids = [...core.agents.keys()].filter((id) => id > after).sort();
    return pageOf(
      ids,
      limit,
      (id) => id,
      (id) => agentItem(core, id),
    );
  },
});

export const getAgent = operation({
  summary: "One agent's state, settings and capacity.",
  input: z.strictObject({ agent: z.string() }),
  run: (core, { agent }) => agentItem(core, agent),
});

export const createAgent = operation({
  summary: 'Make an agent with the models, tools and workspace of a configured one.',
  input: z.strictObject({
    id: agentIdSchema,
    /** Default: the first configured agent. */
    like: z.string().optional(),
    settings: patchSchema.optional(),
    ...attribution,
    reason: attribution.reason.default('created'),
  }),
  async run(core, { id, like: given, settings: wanted = {}, ...who }): Promise<NewAgent> {
    if (core.agents.has(id) || core.store.get('agents', { id })) {
      throw new PinholdError(
        'not_allowed',
        `id: there is already an agent "${id}". Change it, or choose another id.`,
      );
    }
    const model = core.agent(given ?? must([...core.agents.keys()][0], 'An agent'));
    const like = agentItem(core, model.id).like ?? model.id;

    // Checked before the step, since even a refused step would bring the agent into being.
    const { settings, problem } = unlessRefused(configure.startingSettings(model, wanted));

    core.agents.set(id, { ...model, id });
    try {
      await change(core, id, 'create_agent', (tx) =>
        configure.configureAgent(tx, model, { settings, like }, who),
      );
    } catch (error) {
      core.agents.delete(id);
      throw error;
    }
    return { ...agentItem(core, id), problem };
  },
});

export const updateAgent = operation({
  summary: "Change an agent's settings, or enable or disable it. Running turns keep their limits.",
  input: z.strictObject({
    agent: z.string(),
    settings: patchSchema.optional(),
    enabled: z.boolean().optional(),
    /** Needed to turn commitments on while some are paused. */
    pendingWork: z.enum(['resume', 'start_fresh']).optional(),
    version: z.int().min(1).optional(),
    ...attribution,
  }),
  async run(core, { agent, by, reason, ...wanted }): Promise<AgentItem> {
    const defined = core.agent(agent);
    await change(core, agent, 'update_agent', (tx) =>
      configure.configureAgent(tx, defined, wanted, { by, reason }),
    );
    return agentItem(core, agent);
  },
});

export const resumeAgent = operation({
  summary: 'Let an agent call models again after its credentials were refused.',
  input: z.strictObject({ agent: z.string(), ...attribution }),
  async run(core, { agent, ...who }): Promise<{ agent: string }> {
    await change(core, agent, 'resume_agent', (tx) => decisions.resumeAgent(tx, who));
    return { agent };
  },
});

export const clearPendingWork = operation({
  summary:
    "Cancel all of an agent's open commitments and discard its unsent notices. History stays.",
  input: z.strictObject({ agent: z.string(), ...attribution }),
  run: (core, { agent, ...who }): Promise<{ cancelled: string[] }> =>
    change(core, agent, 'clear_pending_work', (tx) => configure.clearPendingWork(tx, who)),
});

export const stopHost = operation({
  summary:
    'Keep every agent from starting a model or tool call, also across restarts. Messages are still stored.',
  input: z.strictObject(attribution),
  async run(core, who): Promise<{ stopped: boolean }> {
    await change(core, must([...core.agents.keys()][0], 'An agent'), 'stop_host', (tx) => {
      if (readDocument(tx, HOST, 'stop')) return;
      writeDocument(tx, { id: HOST, origin: HOST }, 'stop', {
        id: tx.newId('s'),
        at: tx.now,
        ...who,
      });
    });
    return { stopped: true };
  },
});

export const resumeHost = operation({
  summary: 'Lift the host-wide stop.',
  input: z.strictObject(attribution),
  async run(core): Promise<{ stopped: boolean }> {
    const resumed = [...core.agents.keys()].map((agent) =>
      change(core, agent, 'resume_host', (tx) => {
        removeDocument(tx, HOST, 'stop');
        tx.send('agent', agent, { type: 'host.resumed' });
      }),
    );
    await Promise.all(resumed);
    return { stopped: false };
  },
});
