/** What the lists that span agents have in common. */

import type { ComponentChildren, VNode } from 'preact';
import { place } from '../data/place.ts';
import { useAgent, useViewer } from '../data/viewer.ts';
import type { Action } from './actions.tsx';
import { REASON } from './fields.tsx';
import { Search } from './filters.tsx';
import type { Column } from './table.tsx';

export const PAGE_ROWS = 50;

/** The agent and the words in the address, as the host takes them. */
export function listFilter(): { agent: string | undefined; search: string | undefined } {
  const { agent, search } = place.value.params;
  return { agent, search: search?.trim() || undefined };
}

export function Filters({ children }: { children?: ComponentChildren }): VNode {
  return (
    <div class="row filters">
      <Search />
      {children}
    </div>
  );
}

function useSpansAgents(): boolean {
  return useViewer().agents.length > 1 && !place.value.params.agent;
}

/** With a column for the agent, where the rows may be of several. */
export function useColumns<Row extends { agent: string }>(columns: Column<Row>[]): Column<Row>[] {
  const agent: Column<Row> = {
    name: 'Agent',
    cell: (row) => <span class="short">{row.agent}</span>,
  };
  return useSpansAgents() ? columns.toSpliced(1, 0, agent) : columns;
}

/** An action on the agent that is shown. Where all are, it asks which. */
export function useActionOnAgent(on: (agent: string) => Action): Action {
  const usual = useAgent();
  const options = useViewer().agents.map(({ id }): [string, string] => [id, id]);
  const action = on(usual);
  const { fields = [REASON] } = action;
  if (!useSpansAgents()) return action;
  return {
    ...action,
    of: [],
    subject: 'For the agent that you choose',
    fields: [{ name: 'agent', label: 'Agent', options, initial: usual }, ...fields],
    run: ({ agent = usual, ...values }) => on(agent).run(values),
  };
}
