/** Agents at run time, and the stop that holds them all. */

import { parse, stringify } from 'yaml';
import type { Overrides } from '../../../actors/core/protocols/settings.ts';
import { settingsSchema } from '../../../actors/features/composition.ts';
import type { Json } from '../../../actors/kernel/json.ts';
import { count } from '../../../actors/kernel/text.ts';
import { invalidInput } from '../../../host/kernel/check-input.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { fieldName, validate } from '../../../host/kernel/input-problems.ts';
import type { AgentItem } from '../../../host/operations/core/agents.ts';
import type { Fields } from '../../../host/operations/define/command.ts';
import { respell } from '../../config/spelling.ts';
import { indented } from '../output/parts.ts';
import type { Screen } from '../output/screen.ts';
import { tableOf } from '../output/tables.ts';
import type { Customs } from './custom.ts';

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

export function showAgent(screen: Screen, agent: AgentItem): void {
  const { id, state, version, open, overrides } = agent;
  screen.line(
    ['bold', id],
    ` is ${state}, at version ${version}, with ${count(open, 'open commitment')}.`,
  );
  showSettings(screen, 'Changed at run time', overrides);
}

/** The host asks for its own field, which is spelled otherwise here. */
function askForFlag(error: unknown): never {
  if (!(error instanceof PinholdError) || !error.message.startsWith('pendingWork:')) throw error;
  const message = error.message
    .replace('pendingWork', '--pending-work')
    .replace('start_fresh', 'start-fresh');
  throw new PinholdError(error.code, message);
}

function withSettings({ settings, ...input }: Fields): Fields {
  return Array.isArray(settings) ? { ...input, settings: settingsIn(settings) } : input;
}

export const agents: Customs = {
  listAgents: {
    show: tableOf('No agents.', ({ id, state, settings, open, capacity }) => ({
      agent: id,
      state,
      commitments: settings.commitments ? 'on' : 'off',
      open: `${open} of ${capacity}`,
    })),
  },

  getAgent: {
    show(screen, agent) {
      showAgent(screen, agent);
      showSettings(screen, 'Settings', agent.settings);
      screen.line(['bold', 'Tools']);
      screen.line(`  ${agent.tools.join(', ') || 'none'}`);
    },
  },

  createAgent: {
    read: withSettings,
    show(screen, agent) {
      showAgent(screen, agent);
      if (agent.problem) screen.line(['yellow', `Its commitments are off. ${agent.problem}`]);
    },
  },

  updateAgent: {
    read: withSettings,
    act: ({ call }, input) => call('updateAgent', input).catch(askForFlag),
  },

  stopHost: {
    read(input, { agent }) {
      if (agent === undefined) return input;
      throw invalidInput('--agent: stop holds all agents. For one, use: agent disable ID.');
    },
  },
};
