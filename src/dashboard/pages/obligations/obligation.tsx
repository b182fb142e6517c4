import type { VNode } from 'preact';
import { api } from '../../data/api.ts';
import { href } from '../../data/place.ts';
import { usePages, useQuery } from '../../data/query.ts';
import { Actions } from '../../ui/actions.tsx';
import { count, dateTime, words } from '../../ui/format.ts';
import { Facts, History, Notice, Page, Panel, Status } from '../../ui/parts.tsx';
import { placeOf, prose } from '../../ui/prose.ts';
import { Empty, Listing, Loaded } from '../../ui/states.tsx';
import { actionsOn, type Obligation } from './actions.ts';
import { Repeat } from './repeats.tsx';
import { dueOf, occurrenceOf, partiesOf, Standing } from './standing.tsx';

function Occurrences({ agent, id }: { agent: string; id: string }): VNode {
  const pages = usePages(api.listOccurrences, { agent, id, limit: 20 });
  return (
    <Panel title="Past occurrences">
      <Listing pages={pages} empty={<Empty title="None yet" />}>
        {(items) => (
          <ul class="items">
            {items.map(({ occurrence, outcome, by, commitment }) => (
              <li key={occurrence}>
                <div class="row">
                  <Status of={outcome} />
                  {occurrenceOf(occurrence)}
                  <span class="muted">by {by}</span>
                  {commitment && (
                    <a href={href('commitment', { agent, id: commitment })}>Commitment</a>
                  )}
                </div>
              </li>
            ))}
          </ul>
        )}
      </Listing>
    </Panel>
  );
}

function Terms({ obligation }: { obligation: Obligation }): VNode {
  const { agent, rrule, act, leadDays, provenance, passage, premises, mentions } = obligation;
  const { basis, successor, commitment, expiresAt, conversation } = obligation;
  const questions = mentions.filter(({ suggests }) => suggests);
  return (
    <Panel title="Terms">
      <Facts
        of={{
          Due: dueOf(obligation),
          Repeats: rrule && <Repeat rule={rrule} due={obligation.due} />,
          'Lead time': obligation.due && count(leadDays, 'day'),
          'When due':
            obligation.due &&
            (act ? 'A commitment is opened' : obligation.reminder && 'It is sent'),
          'Rests on': premises.map(({ text, state }) => `${text} (${state})`).join('\n'),
          Origin: words(provenance),
          Passage: passage,
          'Later notes': questions
            .map(({ suggests, passage }) =>
              [`Suggests ${suggests}`, passage].filter(Boolean).join(': '),
            )
            .join('\n'),
          Conversation: placeOf(conversation),
          Expires: expiresAt && dateTime(expiresAt),
          'Closed because': basis && words(basis),
          [obligation.status === 'superseded' ? 'Successor' : 'Once superseded by']: successor && (
            <a href={href('obligation', { agent, id: successor })}>
              The obligation that replaced it
            </a>
          ),
          Commitment: commitment && (
            <a href={href('commitment', { agent, id: commitment })}>
              The work that was opened for it
            </a>
          ),
          Id: <code>{obligation.id}</code>,
        }}
      />
    </Panel>
  );
}

function Detail({ obligation }: { obligation: Obligation }): VNode {
  const { agent, id, statement, review, withheld, problem, rrule, closedAt } = obligation;
  return (
    <Page
      title={statement}
      parent={['Obligations', href('obligations', { agent })]}
      summary={
        <>
          <Standing of={obligation} />
          {partiesOf(obligation)}
        </>
      }
      tools={
        <a class="button" href={href('actor', { agent, id })}>
          Statechart
        </a>
      }
    >
      {review.length > 0 && !closedAt && (
        <Notice tone="warn">
          {review.map((reason) => `${words(reason)}.`).join(' ')}
          {withheld && ' It is kept from the agent until you confirm it.'}
        </Notice>
      )}
      {problem && (
        <Notice tone="bad">No commitment could be opened for it: {prose(problem)}</Notice>
      )}
      <div class="row">
        <Actions of={actionsOn(obligation)} />
      </div>
      <div class="columns">
        <div class="stack">
          <Terms obligation={obligation} />
          {rrule && <Occurrences agent={agent} id={id} />}
        </div>
        <History entries={obligation.history} />
      </div>
    </Page>
  );
}

export function ObligationPage({ agent, id }: { agent: string; id: string }): VNode {
  const query = useQuery(() => api.getObligation({ agent, id }), [agent, id]);
  return <Loaded query={query}>{(obligation) => <Detail obligation={obligation} />}</Loaded>;
}
