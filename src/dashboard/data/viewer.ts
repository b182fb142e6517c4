/** Who is looking, and at which agents. */

import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Caller } from '../../../host/control/tokens.ts';
import type { Item } from './api.ts';
import { place } from './place.ts';

export interface Viewer {
  caller: Caller;
  agents: Item<'listAgents'>[];
}

export const ViewerContext = createContext<Viewer | null>(null);

export function useViewer(): Viewer {
  const viewer = useContext(ViewerContext);
  if (!viewer) throw new Error('A page was drawn before anyone had signed in');
  return viewer;
}

/** The agent in the address, or else the one that commands take by default. */
export function useAgent(): string {
  const ids = useViewer().agents.map(({ id }) => id);
  return place.value.params.agent ?? ids.find((id) => id === 'default') ?? ids[0] ?? '';
}
