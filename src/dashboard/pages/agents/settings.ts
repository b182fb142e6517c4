/** The settings that have a field of their own. Each is named by its path. */

import type { Json } from '../../../../actors/kernel/json.ts';
import { api, type Item } from '../../data/api.ts';
import type { Action } from '../../ui/actions.tsx';
import { type Field, jsonIn, listIn, REASON, type Values } from '../../ui/fields.tsx';

type Agent = Item<'listAgents'>;
type Patch = Record<string, Json>;

interface Setting extends Field {
  isList?: boolean;
}

const amount = (name: string, label: string): Setting => ({ name, label, type: 'number' });

export const CAPTURE: Setting = {
  name: 'capture',
  label: 'Capture',
  options: [
    ['off', 'Off: the agent commits when it chooses'],
    ['shadow', 'Shadow: requests are classified, and nothing changes'],
    ['enforce', 'Enforce: a request becomes a commitment'],
  ],
};

export const RETRACTION: Setting = {
  name: 'retraction',
  label: '"Stop" cancels idle work',
  type: 'tick',
};

export const GROUPS: Record<string, Setting[]> = {
  Behaviour: [
    { name: 'persona', label: 'Persona', type: 'lines' },
    CAPTURE,
    {
      name: 'voice',
      label: 'Voice',
      options: [
        ['technical', 'Technical: notices name keys, ids and commands'],
        ['plain', 'Plain: for customers'],
      ],
    },
    { name: 'holdReplies', label: 'Hold replies until they are verified', type: 'tick' },
    RETRACTION,
    { name: 'timeZone', label: 'Time zone', hint: 'Such as Europe/Lisbon.' },
    { name: 'approval.approvers', label: 'Approvers', isList: true, hint: 'With commas between.' },
  ],
  'Each commitment': [
    amount('allowance.attempts', 'Attempts'),
    amount('allowance.calls', 'Model calls'),
    amount('allowance.tokens', 'Tokens'),
    { ...amount('allowance.cost', 'Cost'), paths: ['prices'] },
    amount('deadlineDays', 'Days to its deadline'),
    amount('nudge.escalateAfter', 'Attempts without progress'),
  ],
  Limits: [
    amount('openCommitments', 'Open commitments'),
    amount('reminders.perPerson', 'Reminders of one person'),
    amount('reminders.tasksPerDay', 'Scheduled tasks of one person a day'),
    amount('turn.calls', 'Model calls in an attempt'),
    amount('turn.conversationCalls', 'Model calls in a reply'),
    amount('turn.seconds', 'Seconds in a turn'),
    amount('daily.tokens', 'Tokens a day'),
    { ...amount('daily.cost', 'Cost a day'), paths: ['prices'] },
  ],
};

/** As its field shows it. */
export function textOf({ settings }: Pick<Agent, 'settings'>, { name }: Setting): string {
  const value = name
    .split('.')
    .reduce<unknown>((group, part) => (group as Patch | undefined)?.[part], settings);
  if (typeof value === 'boolean') return value ? 'yes' : '';
  return Array.isArray(value) ? value.join(', ') : String(value ?? '');
}

/** A blank field gives `null`, which puts the setting back to what the agent's definition says. */
function valueIn({ type, isList }: Setting, text: string | undefined): Json {
  if (type === 'tick') return text === 'yes';
  if (text === undefined) return null;
  if (isList) return listIn(text);
  return type === 'number' ? Number(text) : text;
}

/** Only what was changed, so that the rest goes on following the definition. */
export function patchOf(agent: Pick<Agent, 'settings'>, group: Setting[], values: Values): Patch {
  const patch: Patch = {};
  for (const setting of group) {
    const text = values[setting.name];
    if ((text ?? '') === textOf(agent, setting).trim()) continue;
    const [name = '', part] = setting.name.split('.');
    const value = valueIn(setting, text);
    patch[name] = part ? { ...(patch[name] as Patch), [part]: value } : value;
  }
  return patch;
}

function editing({ id: agent, version }: Agent, patch: (values: Values) => Patch) {
  return {
    operatorOnly: true,
    done: 'The settings are saved. A running turn keeps its limits.',
    run: ({ reason = '', ...values }: Values) =>
      api.updateAgent({ agent, version, settings: patch(values), reason }),
  };
}

export function edit(agent: Agent, title: string, group: Setting[]): Action {
  return {
    ...editing(agent, (values) => patchOf(agent, group, values)),
    label: 'Edit',
    submit: 'Save',
    of: [agent.id, title],
    subject: `${agent.id}: ${title}`,
    about: "Empty a field to go back to what the agent's definition says.",
    fields: [...group.map((setting) => ({ ...setting, initial: textOf(agent, setting) })), REASON],
  };
}

export function editAny(agent: Agent): Action {
  return {
    ...editing(agent, ({ patch = '' }) => jsonIn('patch', patch)),
    label: 'Change any setting',
    submit: 'Save',
    of: [agent.id],
    subject: agent.id,
    fields: [
      {
        name: 'patch',
        paths: ['settings'],
        label: 'Settings as JSON',
        type: 'code',
        required: true,
        hint: 'Only what changes, such as {"helpers": {"fanOut": 4}}. A null undoes a change.',
      },
      REASON,
    ],
  };
}
