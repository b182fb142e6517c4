import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { api, type Item } from '../../data/api.ts';
import { href } from '../../data/place.ts';
import { useQuery } from '../../data/query.ts';
import { words } from '../../ui/format.ts';
import { Page, Panel } from '../../ui/parts.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { ActorList } from './actors.tsx';
import { Stepper } from './stepper.tsx';

type Move = Item<'listMoves'>;

/** An older actor's history is shown this far back. */
const MOST_MOVES = 2_000;

/** Gives a function that reads the history once, and from then on only what is new. Oldest first. */
function historyOf(agent: string, id: string): () => Promise<Move[]> {
  let known: Move[] | undefined;
  return async () => {
    const fresh: Move[] = [];
    const newest = known?.at(-1)?.step ?? 0;
    let after: string | undefined;
    do {
      const page = await api.listMoves({ agent, id, limit: 500, after });
      fresh.push(...page.items.filter(({ step }) => step > newest));
      after = page.next ?? undefined;
    } while (after && !known && fresh.length < MOST_MOVES);

    known = [...(known ?? []), ...fresh.reverse()];
    return known;
  };
}

export function ActorView({ agent, id }: { agent: string; id: string }): VNode {
  const readHistory = useMemo(() => historyOf(agent, id), [agent, id]);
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
