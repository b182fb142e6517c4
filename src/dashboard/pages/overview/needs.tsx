/** What waits for a person, with the decision that it waits for. */

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { api, type Item } from '../../data/api.ts';
import { href, place } from '../../data/place.ts';
import { usePages } from '../../data/query.ts';
import { useViewer } from '../../data/viewer.ts';
import { type Action, Actions } from '../../ui/actions.tsx';
import { Search } from '../../ui/filters.tsx';
import { number, words } from '../../ui/format.ts';
import { listFilter } from '../../ui/lists.tsx';
import { Badge, Panel, Time, type Tone } from '../../ui/parts.tsx';
import { placeOf, prose } from '../../ui/prose.ts';
import { Empty, Listing } from '../../ui/states.tsx';
import { Explain } from '../../ui/term.tsx';
import { actionsOnCall, answer, decide, nameOfCall } from '../commitments/actions.tsx';

type Need = Item<'listNeeds'>;

const PAGE_ROWS = 8;

const KINDS: Record<Need['kind'], [Tone, string]> = {
  uncertain_write: ['bad', 'Result unknown'],
  uncertain_send: ['bad', 'May not have arrived'],
  failed_send: ['bad', 'Not sent'],
  approval: ['warn', 'Approval'],
  question: ['busy', 'Question'],
  access: ['warn', 'Needs access'],
  escalation: ['bad', 'Escalated'],
  allowance: ['warn', 'Allowance spent'],
  deadline: ['warn', 'Past its deadline'],
  attestation: ['busy', 'Needs your word'],
  commitment_review: ['plain', 'Up for review'],
  obligation_review: ['plain', 'Obligation to review'],
};

const SENDS = {
  confirm: ['It arrived', 'Say this if you can see the message there.', 'Marked as sent.'],
  resend: ['Resend', 'If the first did arrive, they get it twice.', 'It is being sent again.'],
  discard: ['Discard', 'It is not sent, and stays on the record.', 'Discarded.'],
} as const;

function onSend({ agent, id, title }: Need, action: keyof typeof SENDS): Action {
  const [label, about, done] = SENDS[action];
  return {
    label,
    of: [id],
    subject: title,
    about,
    done,
    run: ({ reason = '' }) => api.resolveDelivery({ agent, id, action, reason }),
  };
}

/** None for those that call for a look at the whole page first. */
function actionsFor(need: Need): Action[] {
  const { kind, id, title, detail, version, call, spent } = need;
  if (call) {
    const status = kind === 'approval' ? 'held' : 'uncertain';
    return actionsOnCall({ id, tool: title, args: call.args, status });
  }
  if (kind === 'failed_send') return [onSend(need, 'resend'), onSend(need, 'discard')];
  if (kind === 'uncertain_send')
    return [onSend(need, 'confirm'), onSend(need, 'resend'), onSend(need, 'discard')];

  if (version === null) return [];
  if (kind === 'question') return [answer({ id, version, title }, detail)];
  return !spent && (kind === 'escalation' || kind === 'access')
    ? [decide({ id, version, title }, 'resumed')]
    : [];
}

function pageOf({ kind, id, agent, commitment, conversation }: Need): string {
  if (kind === 'obligation_review') return href('obligation', { agent, id });
  return commitment
    ? href('commitment', { agent, id: commitment })
    : href('chat', { agent, conversation });
}

/** Arguments are never cut: the one that tells two calls apart may be the last. */
function CallFacts({ call: { args, task, problem } }: { call: NonNullable<Need['call']> }): VNode {
  const given = JSON.stringify(args, null, 1).replace(/\n */g, ' ');
  return (
    <>
      {given !== '{}' && <pre class="arguments">{given}</pre>}
      {task && <p class="clipped">For: {task}</p>}
      {problem && <p class="muted text">{prose(problem)}</p>}
    </>
  );
}

/** A question is in the agent's own words. */
function detailOf({ kind, detail, review }: Need): string {
  if (review) return review.map((reason) => `${words(reason)}.`).join(' ');
  return kind === 'question' ? detail : prose(detail);
}

function Row({ need }: { need: Need }): VNode {
  const { kind, title, agent, conversation, since, call } = need;
  const hasOthers = useViewer().agents.length > 1;
  const [tone, label] = KINDS[kind];
  const actions = actionsFor(need);
  return (
    <li class="need">
      <div>
        <div class="row">
          <span>
            <Badge tone={tone}>{label}</Badge>
            <Explain text={label} />
          </span>
          <a href={pageOf(need)}>{call ? nameOfCall({ tool: title, args: call.args }) : title}</a>
        </div>
        {call ? <CallFacts call={call} /> : <p class="clipped">{detailOf(need)}</p>}
        <p class="muted small">
          {hasOthers && `Agent ${agent} · `}
          {placeOf(conversation)} · <Time at={since} />
        </p>
      </div>
      <div class="row">
        <Actions of={actions} />
        {actions.length === 0 && (
          <a class="button" href={pageOf(need)} aria-label={`Review ${title}`}>
            Review
          </a>
        )}
      </div>
    </li>
  );
}

export function Needs({ agent }: { agent: string | undefined }): VNode {
  const { search } = listFilter();
  const pages = usePages(api.listNeeds, { agent, search, limit: PAGE_ROWS }, 'needs');
  // The box stays while it is being emptied.
  const [isSearching, setSearching] = useState(false);
  const total = pages.data?.total ?? 0;
  const typed = place.value.params.search;
  const empty = search ? (
    <Empty title="Nothing that needs you matches" />
  ) : (
    <Empty title="Nothing needs you">
      Questions, approvals, stopped work and anything in doubt show here.
    </Empty>
  );
  return (
    <Panel
      title="Needs you"
      tools={total > 0 && <Badge tone="warn">{number(total)} waiting</Badge>}
    >
      {(total > PAGE_ROWS || typed || isSearching) && (
        <div class="row filters spread" onFocusIn={() => setSearching(true)}>
          <Search />
          <a href={href('commitments', { agent, status: 'live' })}>Act on several at once</a>
        </div>
      )}
      <Listing pages={pages} empty={empty}>
        {(needs) => (
          <ul class="items">
            {needs.map((need) => (
              <Row key={`${need.kind} ${need.id}`} need={need} />
            ))}
          </ul>
        )}
      </Listing>
    </Panel>
  );
}
