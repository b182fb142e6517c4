/** Every page, by its name in the address. */

import type { VNode } from 'preact';
import { api } from './data/api.ts';
import { href, type Params, type Place } from './data/place.ts';
import { AgentPage } from './pages/agents/agent.tsx';
import { Agents } from './pages/agents/list.tsx';
import { Audit } from './pages/audit.tsx';
import { ActorView } from './pages/charts/actor-view.tsx';
import { Actors } from './pages/charts/actors.tsx';
import { ReplayView } from './pages/charts/replay-view.tsx';
import { Chat } from './pages/chat/chat.tsx';
import { CommitmentPage } from './pages/commitments/commitment.tsx';
import { Commitments } from './pages/commitments/list.tsx';
import { Obligations } from './pages/obligations/list.tsx';
import { ObligationPage } from './pages/obligations/obligation.tsx';
import { Overview } from './pages/overview/overview.tsx';
import { Sources } from './pages/sources/list.tsx';
import { SourcePage } from './pages/sources/source.tsx';
import { Empty } from './ui/states.tsx';

/** Each entry leads to the first of its pages, and is lit on all of them. */
const ENTRIES: { label: string; pages: [string, ...string[]]; needs?: keyof typeof api }[] = [
  { label: 'Overview', pages: [''] },
  { label: 'Commitments', pages: ['commitments', 'commitment'] },
  { label: 'Obligations', pages: ['obligations', 'obligation'], needs: 'listDue' },
  { label: 'Sources', pages: ['sources', 'source'], needs: 'listSources' },
  { label: 'Chat', pages: ['chat'] },
  { label: 'Agents', pages: ['agents', 'agent'] },
  { label: 'Audit', pages: ['audit'] },
  { label: 'Charts', pages: ['actors', 'actor', 'replay'] },
];

/** Without the pages of a feature that the host is built without. */
export const MENU = ENTRIES.filter(({ needs }) => !needs || needs in api);

const PAGES: Record<string, (params: Params) => VNode> = {
  '': ({ agent }) => <Overview agent={agent} />,
  commitments: (params) => <Commitments params={params} />,
  commitment: ({ id = '' }) => <CommitmentPage id={id} />,
  obligations: (params) => <Obligations params={params} />,
  obligation: ({ agent = '', id = '' }) => <ObligationPage agent={agent} id={id} />,
  sources: () => <Sources />,
  source: ({ agent = '', id = '' }) => <SourcePage agent={agent} id={id} />,
  chat: (params) => <Chat params={params} />,
  agents: () => <Agents />,
  agent: ({ id = '' }) => <AgentPage id={id} />,
  audit: (params) => <Audit params={params} />,
  actors: (params) => <Actors params={params} />,
  actor: ({ agent = '', id = '' }) => <ActorView agent={agent} id={id} />,
  replay: () => <ReplayView />,
};

export function pageAt({ page, params }: Place): VNode {
  const draw = Object.hasOwn(PAGES, page) && PAGES[page];
  if (draw) return draw(params);
  return (
    <Empty title="There is no such page">
      <a href={href('')}>Go to the overview</a>
    </Empty>
  );
}
