/** Agents at run time, and the stop that holds them all. */

import { parse, stringify } from 'yaml';
import { z } from 'zod';
import type { Overrides } from '../../../actors/core/protocols/settings.ts';
import { settingsSchema } from '../../../actors/features/composition.ts';
import type { Json } from '../../../actors/kernel/json.ts';
import { count } from '../../../actors/kernel/text.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { fieldName, validate } from '../../../host/kernel/input-problems.ts';
import type { AgentItem } from '../../../host/operations/core/agents.ts';
import { respell } from '../../config/spelling.ts';
import { indented } from '../output/parts.ts';
import type { Screen } from '../output/screen.ts';
import type { Handler } from '../shared/define.ts';
import { allOf } from '../shared/records.ts';
import { commonFlags, operate, showTable } from './operate.ts';

const TEXT_SETTINGS = ['persona', 'digest.conversation', 'digest.connector'];

/** As YAML reads it, except that prose stays prose whatever colons or hashes it has. */
function settingValue(name: string, text: string): Json {
  if (TEXT_SETTINGS.includes(name) && text !== 'null') return text;
  try {
    return parse(text, { logLevel: 'error' });
  } catch {
    throw new PinholdError('invalid_input', `${name}: cannot read its value. Write it as JSON.`);
  }
}

function settingsIn(assignments: string[]): Overrides {
  const settings: Overrides = Object.create(null);
  for (const assignment of assignments) {
    const [, name, text = ''] = /^([A-Za-z][\w.-]*)=(.*)$/s.exec(assignment) ?? [];
    if (name === undefined) {
      throw new PinholdError(
        'invalid_input',
        `"${assignment}" is not NAME=VALUE, such as allowance.calls=900.`,
      );
    }
    const path = name.split('.');
    const group = path.slice(0, -1).reduce((parent, key) => {
      if (typeof parent[key] !== 'object' || parent[key] === null)
        parent[key] = Object.create(null);
      return parent[key] as Overrides;
    }, settings);
    group[path.at(-1) ?? name] = settingValue(name, text);
  }

  respell(settingsSchema, settings);

  // The host judges the values, once they are laid over the rest.
  const checked = validate(settingsSchema, settings);
  const unknown = 'problems' in checked && checked.problems.find(({ isUnknown }) => isUnknown);
  if (unknown)
    throw new PinholdError('invalid_input', `${fieldName(unknown.path)}: ${unknown.message}`);
  return JSON.parse(JSON.stringify(settings));
}

function showSettings(screen: Screen, heading: string, settings: object): void {
  if (Object.keys(settings).length === 0) return;
  screen.line(['bold', heading]);
  screen.line(indented(stringify(settings), 2));
}

function showAgent(screen: Screen, agent: AgentItem): void {
  const { id, state, version, open, overrides } = agent;
  screen.line(
    ['bold', id],
    ` is ${state}, at version ${version}, with ${count(open, 'open commitment')}.`,
  );
  showSettings(screen, 'Changed at run time', overrides);
}

const switchTo = (enabled: boolean): Handler =>
  operate({
    flags: commonFlags,
    act: (records, { by, reason, expectVersion: version }, [agent = '']) =>
      records.updateAgent({ agent, enabled, version, by, reason }),
    show: showAgent,
  });

const pendingWorkSchema = z
  .enum(['resume', 'start-fresh'])
  .transform((choice) => (choice === 'resume' ? choice : 'start_fresh'));

/** The host asks for its own field, which is spelled otherwise here. */
function askForFlag(error: unknown): never {
  if (!(error instanceof PinholdError) || !error.message.startsWith('pendingWork:')) throw error;
  const message = error.message
    .replace('pendingWork', '--pending-work')
    .replace('start_fresh', 'start-fresh');
  throw new PinholdError(error.code, message);
}

export const handlers = {
  list: operate({
    flags: commonFlags,
    act: async (records) => ({
      items: await allOf((after) => records.listAgents({ after })),
      next: null,
    }),
    show: (screen, { items }) =>
      showTable(
        screen,
        ['AGENT', 'STATE', 'COMMITMENTS', 'OPEN'],
        items.map(({ id, state, settings, open, capacity }) => [
          id,
          state,
          settings.commitments ? 'on' : 'off',
          `${open} of ${capacity}`,
        ]),
        'No agents.',
      ),
  }),

  show: operate({
    flags: commonFlags,
    act: (records, _, [agent = '']) => records.getAgent({ agent }),
    show(screen, agent) {
      showAgent(screen, agent);
      showSettings(screen, 'Settings', agent.settings);
      screen.line(['bold', 'Tools']);
      screen.line(`  ${agent.tools.join(', ') || 'none'}`);
    },
  }),

  create: operate({
    flags: commonFlags.extend({ like: z.string().optional() }),
    act: (records, { like, by, reason }, [id = '', ...assignments]) =>
      records.createAgent({ id, like, settings: settingsIn(assignments), by, reason }),
    show(screen, agent) {
      showAgent(screen, agent);
      if (agent.problem) screen.line(['yellow', `Its commitments are off. ${agent.problem}`]);
    },
  }),

  set: operate({
    flags: commonFlags.extend({ pendingWork: pendingWorkSchema.optional() }),
    act(
      records,
      { pendingWork, by, reason, expectVersion: version },
      [agent = '', ...assignments],
    ) {
      const settings = settingsIn(assignments);
      return records
        .updateAgent({ agent, settings, pendingWork, version, by, reason })
        .catch(askForFlag);
    },
    show: showAgent,
  }),

  enable: switchTo(true),
  disable: switchTo(false),

  resume: operate({
    flags: commonFlags,
    startsWork: true,
    act: (records, { by, reason }, [agent = '']) => records.resumeAgent({ agent, by, reason }),
    show: (screen, { agent }) => screen.line(`${agent} may call models again.`),
  }),

  'clear-pending': operate({
    flags: commonFlags,
    act: (records, { by, reason }, [agent = '']) => records.clearPendingWork({ agent, by, reason }),
    show: (screen, { cancelled }) =>
      screen.line(`Cancelled ${count(cancelled.length, 'commitment')}. The history stays.`),
  }),

  stop: operate({
    flags: commonFlags.extend({
      agent: z
        .undefined({ error: 'stop holds all agents. For one, use: agent disable ID' })
        .optional(),
    }),
    act: (records, { by, reason }) => records.stopHost({ by, reason }),
    show: (screen) =>
      screen.line('All agents are stopped, also across restarts, until: pinhold commitments go'),
  }),

  go: operate({
    flags: commonFlags,
    startsWork: true,
    act: (records, { by, reason }) => records.resumeHost({ by, reason }),
    show: (screen) => screen.line('The stop is lifted.'),
  }),
};
