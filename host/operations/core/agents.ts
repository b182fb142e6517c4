/** Making, changing and stopping agents while the host runs. */

import { z } from 'zod';
import { blockOn, stopIn } from '../../../actors/core/agent/block.ts';
import * as configure from '../../../actors/core/agent/configure.ts';
import { openCount } from '../../../actors/core/commitment/admission.ts';
import * as decisions from '../../../actors/core/commitment/decisions.ts';
import { externalSilenceMs } from '../../../actors/core/protocols/feature.ts';
import { type AuditEntry, audit } from '../../../actors/core/tables/audit.ts';
import { settingsSchema } from '../../../actors/features/composition.ts';
import { jsonSchema } from '../../../actors/kernel/json.ts';
import { isRefusal } from '../../../actors/kernel/refusal.ts';
import { collect } from '../../../actors/kernel/slices.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { count } from '../../../actors/kernel/text.ts';
import type { AgentReader } from '../../../actors/kernel/transaction.ts';
import { agentIdSchema } from '../../control/agents.ts';
import type { Core } from '../../engine/core.ts';
import { setStop } from '../../engine/host-wide.ts';
import { parseInput } from '../../kernel/check-input.ts';
import { PinholdError, unlessRefused } from '../../kernel/errors.ts';
import { mentions, searchField } from '../define/across.ts';
import { attribution, auditedChange, change } from '../define/change.ts';
import { BY_AND_REASON, DECISION_FLAGS } from '../define/command.ts';
import { mergePages, rising } from '../define/merge.ts';
import { named, operation } from '../define/operation.ts';
import { pageFields, pageSchema, slicedPage } from '../define/pages.ts';
import { holdupOf, someTurnsOf } from './holdups.ts';

export const agentSchema = named(
  'Agent',
  z.object({
    id: z.string(),
    version: z.int(),
    /** `stopped` is the host-wide stop. `paused` follows refused credentials. */
    state: z.enum(['serving', 'paused', 'disabled', 'stopped']),
    holdup: z.string().nullable().describe('Why it cannot work now, if it cannot'),
    runner: z
      .discriminatedUnion('kind', [
        z.object({ kind: z.literal('acp'), program: z.string(), allow: z.array(z.string()) }),
        z.object({ kind: z.enum(['function', 'outside']) }),
      ])
      .nullable()
      .describe("What takes its turns, if the host's own loop does not"),
    like: z.string().nullable(),
    open: z.int(),
    capacity: z.int(),
    tools: z.array(z.string()),
    /** As they apply now. */
    settings: settingsSchema,
    /** The part of them that was changed at run time. */
    overrides: z.record(z.string(), jsonSchema),
  }),
);

export type AgentItem = z.output<typeof agentSchema>;

function runnerOf(core: Core, view: AgentReader): AgentItem['runner'] {
  const { runner } = core.agent(view.agent);
  if (runner?.acp) return { kind: 'acp', ...runner.acp };
  if (runner) return { kind: 'function' };
  return externalSilenceMs(view) === undefined ? null : { kind: 'outside' };
}

function agentItem(core: Core, id: string): AgentItem {
  const view = core.loop.view(id);
  const { version = 1, like = null, overrides = {} } = view.peek('agent', id)?.context ?? {};
  return {
    id,
    version,
    state: blockOn(view)?.kind ?? 'serving',
    holdup: holdupOf(view, someTurnsOf(core, id), core.slots),
    runner: runnerOf(core, view),
    like,
    open: openCount(view, id),
    capacity: view.settings.openCommitments,
    tools: [...view.tools.keys()],
    settings: view.settings,
    overrides,
  };
}

function actionOf({ settings, enabled }: configure.AgentChange): AuditEntry['action'] {
  if (enabled !== undefined) return enabled ? 'agent.enabled' : 'agent.disabled';
  if (typeof settings?.commitments !== 'boolean') return 'agent.changed';
  return settings.commitments ? 'agent.commitments_on' : 'agent.commitments_off';
}

const ID = { '<id>': { help: "the agent's id", field: 'agent' } };
const ASSIGNMENTS = {
  help: 'such as allowance.calls=900; null puts one back to the config',
  field: 'settings',
};

export const agentOperations = {
  listAgents: operation({
    summary: 'The hosted agents, in order of id.',
    route: 'GET /api/agents',
    rights: 'host',
    input: z.strictObject({ search: searchField('id or persona'), ...pageFields }),
    output: pageSchema(agentSchema),
    commands: {
      'commitments agent list': { help: 'every agent with its state (the default)' },
    },
    merge: mergePages('id', rising),
    *run(core, { search, limit, after = '' }) {
      const ids = yield* collect(
        [...core.agents.keys()].filter((id) => id > after).sort(),
        (id) => !search || mentions(search, id, core.loop.view(id).settings.persona),
        limit + 1,
      );
      const rows = ids.map((id) => ({ id }));
      return yield* slicedPage(rows, limit, 'id', ({ id }) => agentItem(core, id));
    },
  }),

  getAgent: operation({
    summary: "One agent's state, settings and capacity.",
    route: 'GET /api/agents/{agent}',
    rights: 'agent',
    input: z.strictObject({ agent: z.string() }),
    output: agentSchema,
    commands: {
      'commitments agent show': { help: "an agent's state and settings", takes: ID },
    },
    run: (core, { agent }) => agentItem(core, agent),
  }),

  createAgent: operation({
    summary: 'Make an agent with the models, tools and workspace of a configured one.',
    route: 'POST /api/agents',
    status: 201,
    rights: 'operator',
    input: z.strictObject({
      id: agentIdSchema,
      /** Default: the first configured agent. */
      like: z.string().optional(),
      settings: configure.changeSchema.shape.settings,
      ...attribution,
      reason: attribution.reason.default('created'),
    }),
    output: agentSchema.extend({
      problem: z
        .string()
        .nullable()
        .describe('Why its commitments could not be set up and are off, if so'),
    }),
    commands: {
      'commitments agent create': {
        help: 'make an agent with the models and tools of a configured one',
        takes: {
          '<id>': "the agent's id",
          '[name=value...]': ASSIGNMENTS,
          ...BY_AND_REASON,
          '--like <id>': 'which one (default: the first)',
        },
      },
    },
    async run(core, { id, like: given, settings: wanted = {}, ...who }) {
      if (core.agents.has(id) || core.store.get('agents', { id })) {
        throw new PinholdError(
          'not_allowed',
          `id: there is already an agent "${id}". Change it, or choose another id.`,
        );
      }
      const name = given ?? must([...core.configured.keys()][0], 'An agent');
      // In a cluster, another shard may serve the configured agent.
      const model = core.configured.get(name) ?? core.agent(name);
      const like = (core.agents.has(name) && agentItem(core, name).like) || name;

      // Checked before the step, since even a refused step would bring the agent into being.
      const { settings, problem } = unlessRefused(
        configure.startingSettings(model, wanted, parseInput),
      );

      core.agents.set(id, { ...model, id });
      try {
        const entry: AuditEntry = { action: 'agent.created', ...who, details: { like, settings } };
        await auditedChange(core, id, 'create_agent', entry, (tx) =>
          configure.configureAgent(tx, model, { settings, like }, who, parseInput),
        );
      } catch (error) {
        core.agents.delete(id);
        throw error;
      }
      return { ...agentItem(core, id), problem };
    },
  }),

  updateAgent: operation({
    summary:
      "Change an agent's settings, or enable or disable it. Running turns keep their limits.",
    route: 'PATCH /api/agents/{agent}',
    rights: 'operator',
    input: z.strictObject({ agent: z.string(), ...configure.changeSchema.shape, ...attribution }),
    output: agentSchema,
    commands: {
      'commitments agent set': {
        help: "change an agent's settings",
        takes: {
          ...ID,
          '<name=value...>': ASSIGNMENTS,
          ...DECISION_FLAGS,
          '--pending-work <resume|start-fresh>': {
            help: 'for paused work, on commitments=true',
            schema: z
              .enum(['resume', 'start-fresh'])
              .transform((choice) => choice.replace('-', '_')),
          },
          '--keep-settings': 'on commitments=true, do not turn capture and retraction on too',
        },
      },
      'commitments agent disable': {
        help: 'keep it from calling models and tools',
        takes: { ...ID, ...DECISION_FLAGS },
        input: (typed) => ({ ...typed, enabled: false }),
      },
      'commitments agent enable': {
        help: 'let it work again',
        takes: { ...ID, ...DECISION_FLAGS },
        input: (typed) => ({ ...typed, enabled: true }),
      },
    },
    async run(core, { agent, by, reason, ...wanted }) {
      const defined = core.agent(agent);
      await change(core, agent, 'update_agent', (tx) => {
        const done = configure.configureAgent(tx, defined, wanted, { by, reason }, parseInput);
        if (isRefusal(done)) return done;
        const details = { settings: done.settings, pendingWork: wanted.pendingWork };
        return audit(tx, { action: actionOf(wanted), by, reason, details });
      });
      return agentItem(core, agent);
    },
  }),

  resumeAgent: operation({
    summary: 'Let an agent call models again after its credentials were refused.',
    route: 'POST /api/agents/{agent}/resume',
    rights: 'agent',
    input: z.strictObject({ agent: z.string(), ...attribution }),
    output: z.object({ agent: z.string() }),
    commands: {
      'commitments agent resume': {
        help: 'carry on after its credentials were refused',
        takes: { ...ID, ...BY_AND_REASON },
        startsWork: true,
        says: ({ agent }) => `${agent} may call models again.`,
      },
    },
    async run(core, { agent, ...who }) {
      await auditedChange(core, agent, 'resume_agent', { action: 'agent.resumed', ...who }, (tx) =>
        decisions.resumeAgent(tx, who),
      );
      return { agent };
    },
  }),

  clearPendingWork: operation({
    summary:
      "Cancel all of an agent's open commitments and discard its unsent notices. History stays.",
    route: 'POST /api/agents/{agent}/clear-pending-work',
    rights: 'agent',
    input: z.strictObject({ agent: z.string(), ...attribution }),
    output: z.object({ cancelled: z.array(z.string()) }),
    commands: {
      'commitments agent clear-pending': {
        help: 'cancel all of its open work',
        takes: { ...ID, ...BY_AND_REASON },
        says: ({ cancelled }) =>
          `Cancelled ${count(cancelled.length, 'commitment')}. The history stays.`,
      },
    },
    run: (core, { agent, ...who }) =>
      auditedChange(
        core,
        agent,
        'clear_pending_work',
        { action: 'agent.work_cleared', ...who },
        (tx) => configure.clearPendingWork(tx, who),
      ),
  }),

  stopHost: operation({
    summary:
      'Keep every agent from starting a model or tool call, also across restarts. Messages are still stored.',
    route: 'POST /api/host/stop',
    rights: 'operator',
    input: z.strictObject(attribution),
    output: z.object({ stopped: z.boolean() }),
    commands: {
      'commitments stop': {
        help: 'keep every agent from calling models and tools',
        takes: BY_AND_REASON,
        says: () => 'All agents are stopped, also across restarts, until: pinhold commitments go',
      },
    },
    async run(core, who) {
      const stop = stopIn(core.store) ?? { id: core.ids.id('s'), at: core.clock.now(), ...who };
      await setStop(core, stop, { action: 'host.stopped', ...who });
      return { stopped: true };
    },
  }),

  resumeHost: operation({
    summary: 'Lift the host-wide stop.',
    route: 'POST /api/host/resume',
    rights: 'operator',
    input: z.strictObject(attribution),
    output: z.object({ stopped: z.boolean() }),
    commands: {
      'commitments go': {
        help: 'lift that stop',
        takes: BY_AND_REASON,
        startsWork: true,
        says: () => 'The stop is lifted.',
      },
    },
    async run(core, who) {
      await setStop(core, undefined, { action: 'host.resumed', ...who });
      return { stopped: false };
    },
  }),
};
