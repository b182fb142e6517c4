import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { api } from '../../data/api.ts';
import { href } from '../../data/place.ts';
import { useQuery } from '../../data/query.ts';
import { words } from '../../ui/format.ts';
import { Page, Panel } from '../../ui/parts.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { ActorList } from './actors.tsx';
import { historyOf } from './history.ts';
import { Stepper } from './stepper.tsx';

export function ActorView({ agent, id }: { agent: string; id: string }): VNode {
  const readHistory = useMemo(
    () => historyOf((after) => api.listMoves({ agent, id, limit: 500, after })),
    [agent, id],
  );
  const query = useQuery(
    () => Promise.all([api.getActor({ agent, id }), readHistory()]),
    [agent, id],
  );

  return (
    <Loaded query={query}>
      {([{ kind, parent, value }, moves]) => (
        <Page
          title={`${words(kind)} chart`}
          parent={['Charts', href('actors', { agent })]}
          summary={
            <>
              <code>{id}</code>
              {parent && <a href={href('actor', { agent, id: parent })}>Its parent</a>}
              {kind === 'commitment' && <a href={href('commitment', { agent, id })}>Its details</a>}
            </>
          }
        >
          {moves.length > 0 && <Stepper key={id} kind={kind} moves={moves} />}
          {moves.length === 0 && value !== null && (
            <Stepper
              key={id}
              kind={kind}
              moves={[{ at: null, event: 'history not kept', value }]}
            />
          )}
          {value === null && <Empty title="Its snapshot is set aside">Health says why.</Empty>}
          <Panel title="Its actors">
            <ActorList of={{ agent, parent: id }} empty="It has started none" />
          </Panel>
        </Page>
      )}
    </Loaded>
  );
}
