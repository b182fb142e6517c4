/** Saving an assignment source, and switching it on and off. */

import { allOf } from '../../../../host/operations/define/route.ts';
import { type Answer, api, hasCode } from '../../data/api.ts';
import { go } from '../../data/place.ts';
import type { Action } from '../../ui/actions.tsx';
import { type Field, jsonIn, listIn, numberIn, type Values } from '../../ui/fields.tsx';
import { json } from '../../ui/format.ts';

export type Source = Answer<'getSource'>;

type Definition = Source['definition'];

const SAMPLE_READS = {
  verify: { tool: 'whoami', account: '/login', tenant: '/organisation' },
  queries: [
    {
      tool: 'list_issues',
      items: '/issues',
      fields: { id: '/number', title: '/title', requester: '/author' },
      paging: { arg: 'cursor', next: '/next' },
    },
  ],
};

const CANCELS = 'cancels the open commitments that only it stands behind.';

/** The fields that the host lets change without a new preview. */
const PACE = ['everyMinutes', 'capacity'];

export function identitiesOf({ identities }: Definition): string {
  return Object.entries(identities)
    .map((pair) => pair.join(' = '))
    .join('\n');
}

function fieldsOf(saved: Definition | undefined): Field[] {
  const short = (name: string, label: string, initial: unknown, hint?: string): Field => ({
    name,
    paths: [`delivery.${name}`],
    label,
    hint,
    initial: String(initial ?? ''),
    isShort: true,
    required: !hint?.startsWith('Optional'),
  });
  const { delivery, everyMinutes = 15, capacity = 20 } = saved ?? {};
  const { verify, queries } = saved ?? SAMPLE_READS;

  return [
    short('connection', 'Connection', saved?.connection, "One of the agent's MCP servers."),
    short('conversation', 'Conversation', delivery?.conversation, 'Where the work is reported.'),
    short('account', 'Account', saved?.account, 'Who it must be signed in as.'),
    short('tenant', 'Tenant', saved?.tenant, 'Where it must be signed in.'),
    {
      name: 'identities',
      label: 'Who may assign work',
      type: 'lines',
      required: true,
      initial: saved && identitiesOf(saved),
      hint: 'One a line: their name there = their name here.',
    },
    {
      name: 'reads',
      paths: ['verify', 'queries', 'definition'],
      label: 'Reads',
      type: 'code',
      required: true,
      initial: json({ verify, queries }),
      hint: "The tool that says who is signed in, and those that list work. Paths point into a tool's result.",
    },
    short('audience', 'Also shown to', delivery?.audience.join(', '), 'Optional names.'),
    short('connector', 'Connector', delivery?.connector, 'Optional chat platform.'),
    {
      name: 'everyMinutes',
      label: 'Minutes between scans',
      type: 'number',
      initial: `${everyMinutes}`,
    },
    { name: 'capacity', label: 'Most open at once', type: 'number', initial: `${capacity}` },
  ];
}

function identityIn(line: string): [string, string] {
  const [, there, here] = /^(.+?)\s*=\s*(.+)$/.exec(line) ?? [];
  if (there && here) return [there, here];
  throw new Error(`identities: "${line}" must be two names with = between them.`);
}

function definitionIn(values: Values): Parameters<typeof api.saveSource>[0]['definition'] {
  const { connection = '', account = '', tenant = '', conversation = '', connector } = values;
  return {
    ...jsonIn<Pick<Definition, 'verify' | 'queries'>>('reads', values.reads ?? ''),
    connection,
    account,
    tenant,
    identities: Object.fromEntries(listIn(values.identities, /\n/).map(identityIn)),
    delivery: { conversation, connector, audience: listIn(values.audience) },
    everyMinutes: numberIn(values.everyMinutes),
    capacity: numberIn(values.capacity),
  };
}

async function isTaken(agent: string, source: string): Promise<boolean> {
  try {
    await api.getSource({ agent, source });
    return true;
  } catch (error) {
    if (hasCode(error, 'not_found')) return false;
    throw error;
  }
}

export function add(agent: string): Action {
  return {
    label: 'Add a source',
    submit: 'Save',
    of: [agent],
    subject: `For ${agent}. It opens no work until you preview and enable it.`,
    look: 'primary',
    operatorOnly: true,
    fields: [{ name: 'source', label: 'Name', required: true }, ...fieldsOf(undefined)],
    done: 'Saved. Preview it next.',
    async run({ source = '', ...values }) {
      // Saving under a name that is taken would replace that source, and cancel its work.
      if (await isTaken(agent, source))
        throw new Error(
          `source: there is already a source "${source}". Edit it, or choose another.`,
        );
      await api.saveSource({ agent, source, definition: definitionIn(values) });
      go('source', { agent, id: source });
    },
  };
}

export function actionsOn({
  agent,
  source,
  version,
  state,
  definition,
}: Source): (Action | false)[] {
  const it = { agent, source, version };
  const of = [agent, source];
  const asking = { of, subject: source, operatorOnly: true };
  const ends = {
    work: () => allOf((after) => api.listSourceWork({ agent, source, limit: 500, after })),
  };
  const fields = fieldsOf(definition);
  const changesWork = (values: Values): boolean =>
    fields.some(({ name, initial }) => !PACE.includes(name) && (values[name] ?? '') !== initial);
  return [
    state === 'previewed' && {
      ...asking,
      label: 'Enable',
      about: 'It scans now and on its interval, and opens a commitment for each item.',
      look: 'primary',
      done: 'Enabled.',
      run: ({ reason = '' }) => api.enableSource({ ...it, reason }),
    },
    state === 'enabled' && {
      of,
      subject: source,
      label: 'Scan now',
      about: 'It opens a commitment for each new item.',
      fields: [],
      done: 'It is scanning.',
      run: () => api.scanSource({ agent, source }),
    },
    {
      ...asking,
      label: 'Edit',
      submit: 'Save',
      about:
        state === 'enabled' &&
        `A new interval or capacity applies at once. Any other change disables it, which ${CANCELS}`,
      fields,
      ends: state === 'enabled' ? { ...ends, when: changesWork } : undefined,
      done: 'Saved, and disabled until you preview it again.',
      async run(values) {
        const { everyMinutes, capacity, ...rest } = definitionIn(values);
        // The form makes text of an account that is a number, so what was not edited goes back as it came.
        const work = changesWork(values) ? rest : definition;
        const saved = await api.saveSource({
          ...it,
          definition: { ...work, everyMinutes, capacity },
        });
        return saved.state === 'enabled' && 'Saved. It stays enabled, with its work.';
      },
    },
    state === 'enabled' && {
      ...asking,
      label: 'Disable',
      about: `This ${CANCELS} Enabling it again revives none.`,
      look: 'danger',
      ends,
      done: 'Disabled.',
      run: ({ reason = '' }) => api.disableSource({ ...it, reason }),
    },
    {
      ...asking,
      label: 'Remove',
      about: `This forgets its definition, and ${CANCELS}`,
      look: 'danger',
      ends,
      done: 'Removed.',
      async run({ reason = '' }) {
        await api.removeSource({ ...it, reason });
        go('sources', { agent });
      },
    },
  ];
}
