import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { api } from '../../data/api.ts';
import { href } from '../../data/place.ts';
import { useQuery } from '../../data/query.ts';
import { Page, Panel } from '../../ui/parts.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { kindOf, Parts, titleOf } from './actors.tsx';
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
      {([actor, moves]) => {
        const { kind, parent, value } = actor;
        const isLost = moves.length === 0 && value !== null;
        const shown = isLost ? [{ at: null, event: 'history not kept', value }] : moves;
        return (
          <Page
            title={titleOf(actor)}
            parent={['Charts', href('actors', { agent })]}
            summary={
              <>
                {kindOf(actor)} chart
                {parent && <a href={href('actor', { agent, id: parent })}>What it is part of</a>}
                {(kind === 'commitment' || kind === 'obligation') && (
                  <a href={href(kind, { agent, id })}>Its details</a>
                )}
              </>
            }
          >
            {shown.length > 0 && <Stepper key={id} kind={kind} moves={shown} />}
            {value === null && (
              <Empty title="Its state cannot be read">Health, on the overview, says why.</Empty>
            )}
            <Panel title="Its parts">
              <Parts of={actor} />
            </Panel>
          </Page>
        );
      }}
    </Loaded>
  );
}
