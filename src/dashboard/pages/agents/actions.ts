/** Making, stopping and switching agents. */

import { allOf } from '../../../../host/operations/define/route.ts';
import { api, type Item } from '../../data/api.ts';
import { go } from '../../data/place.ts';
import type { Action } from '../../ui/actions.tsx';
import type { Work } from '../../ui/ending.tsx';
import { type Field, REASON } from '../../ui/fields.tsx';
import { count } from '../../ui/format.ts';
import { CAPTURE, patchOf, RETRACTION, textOf } from './settings.ts';

export type Agent = Item<'listAgents'>;

export function create(agents: Agent[]): Action {
  return {
    label: 'New agent',
    of: [],
    subject: 'It starts with commitments on, and turns requests into commitments by itself.',
    look: 'primary',
    operatorOnly: true,
    fields: [
      { name: 'id', label: 'Id', required: true },
      {
        name: 'like',
        label: 'Models, tools and workspace of',
        options: agents.filter(({ like }) => like === null).map(({ id }) => [id, id]),
      },
      {
        name: 'persona',
        label: 'Persona',
        type: 'lines',
        hint: 'Who it is, and how it should work.',
      },
    ],
    done: 'The agent is made.',
    async run({ id = '', like, persona }) {
      const made = await api.createAgent({ id, like, settings: persona ? { persona } : {} });
      go('agent', { id: made.id });
      return made.problem && `The agent is made, with commitments off: ${made.problem}`;
    },
  };
}

export function stopOrResumeHost(isStopped: boolean): Action {
  const host = { of: [], subject: 'Every agent of this host', operatorOnly: true };
  return isStopped
    ? {
        ...host,
        label: 'Lift the stop',
        done: 'The agents are working again.',
        run: ({ reason = '' }) => api.resumeHost({ reason }),
      }
    : {
        ...host,
        label: 'Stop all',
        about: 'No model or tool call starts until you lift the stop. Messages are still stored.',
        look: 'danger',
        done: 'All agents are stopped.',
        run: ({ reason = '' }) => api.stopHost({ reason }),
      };
}

function openWork(agent: string): Promise<Work[]> {
  return allOf((after) => api.listCommitments({ agent, open: true, limit: 500, after }));
}

export function switchCommitments({ id: agent, version, open, settings }: Agent): Action {
  const isOn = settings.commitments;
  const pending: Field = {
    name: 'pending',
    label: `What of its ${count(open, 'paused commitment')}?`,
    options: [
      ['resume', 'Resume: carry on where the work stopped'],
      ['start_fresh', 'Start fresh: cancel the work, its offers and unsent notices'],
    ],
  };
  const companions: Field[] = [CAPTURE, RETRACTION]
    .filter(({ name }) => name in settings)
    .map((setting) => ({ ...setting, initial: textOf({ settings }, setting) }));

  return {
    label: isOn ? 'Turn commitments off' : 'Turn commitments on',
    of: [agent],
    subject: agent,
    about: isOn
      ? 'Open work is paused and kept. Nothing that the agent does is verified while they are off.'
      : 'Its work is verified again. These settings go with commitments, and stay as shown.',
    look: isOn ? undefined : 'primary',
    operatorOnly: true,
    fields: isOn ? [REASON] : [...(open > 0 ? [pending] : []), ...companions, REASON],
    ends: { work: () => openWork(agent), when: ({ pending }) => pending === 'start_fresh' },
    done: `Commitments are ${isOn ? 'off' : 'on'}.`,
    run: ({ pending, reason = '', ...values }) =>
      api.updateAgent({
        agent,
        version,
        settings: isOn
          ? { commitments: false }
          : { commitments: true, ...patchOf({ settings }, companions, values) },
        keepSettings: true,
        pendingWork: pending === 'start_fresh' ? pending : 'resume',
        reason,
      }),
  };
}

export function clearPending({ id: agent }: Agent): Action {
  return {
    label: 'Clear pending work',
    of: [agent],
    subject: agent,
    about:
      'Cancels its open commitments, withdraws its offers and discards unsent notices. History stays.',
    look: 'danger',
    ends: { work: () => openWork(agent) },
    done: 'Pending work is cleared.',
    run: ({ reason = '' }) => api.clearPendingWork({ agent, reason }),
  };
}

export function switchAgent({ id: agent, version, state }: Agent): Action {
  const enabled = state === 'disabled';
  return {
    label: enabled ? 'Enable' : 'Disable',
    of: [agent],
    subject: agent,
    about: !enabled && 'It calls no model until it is enabled. Messages are still stored.',
    look: enabled ? 'primary' : 'danger',
    operatorOnly: true,
    done: enabled ? 'Enabled.' : 'Disabled.',
    run: ({ reason = '' }) => api.updateAgent({ agent, version, enabled, reason }),
  };
}

export function unpause({ id: agent }: Agent): Action {
  return {
    label: 'Resume agent',
    of: [agent],
    subject: agent,
    about: 'Its model provider refused its credentials. Resume it once they work again.',
    look: 'primary',
    done: 'The agent may call models again.',
    run: ({ reason = '' }) => api.resumeAgent({ agent, reason }),
  };
}
