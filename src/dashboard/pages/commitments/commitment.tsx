import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { api } from '../../data/api.ts';
import { href } from '../../data/place.ts';
import { usePages, useQuery } from '../../data/query.ts';
import { Actions } from '../../ui/actions.tsx';
import {
  audienceOf,
  count,
  dateTime,
  json,
  money,
  number,
  roughly,
  words,
} from '../../ui/format.ts';
import {
  Badge,
  Estimated,
  Facts,
  Gauge,
  History,
  Page,
  Panel,
  Status,
  Time,
  toneOf,
} from '../../ui/parts.tsx';
import { Empty, Listing, Loaded } from '../../ui/states.tsx';
import { actionsOn, actionsOnCall, type Commitment } from './actions.tsx';
import { Criteria } from './criteria.tsx';

type Receipt = Commitment['receipts'][number];

const RECEIPTS_AT_FIRST = 20;

function NextStep({ commitment }: { commitment: Commitment }): VNode {
  const { status, next, receipts } = commitment;
  const undecided = receipts.filter((receipt) => actionsOnCall(receipt).length > 0);
  return (
    <section class={`next ${toneOf(status)}`} aria-label="Next step">
      <h2>Next step</h2>
      <p class="text" aria-live="polite">
        {next}
      </p>
      {undecided.map((receipt) => (
        <div key={receipt.id} class="row">
          <code>{receipt.tool}</code>
          <span class="muted text grows">{JSON.stringify(receipt.args).slice(0, 400)}</span>
          <Actions of={actionsOnCall(receipt)} />
        </div>
      ))}
      <div class="row">
        <Actions of={actionsOn(commitment)} />
      </div>
    </section>
  );
}

/** A result may be a megabyte, so it is drawn only once it is asked for. */
function ReceiptRow({ receipt }: { receipt: Receipt }): VNode {
  const { id, tool, status, effect, at, args, result, cut, decidedBy } = receipt;
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code>{tool}</code>
        <span class="muted clipped grows">{JSON.stringify(args).slice(0, 200)}</span>
        <Status of={status} />
      </summary>
      {isOpen && (
        <Facts
          of={{
            Receipt: `${id} (${words(effect).toLowerCase()})`,
            Called: <Time at={at} />,
            'Decided by': decidedBy,
            Arguments: <pre>{json(args)}</pre>,
            [cut ? 'Result, cut short' : 'Result']: result !== null && <pre>{json(result)}</pre>,
          }}
        />
      )}
    </details>
  );
}

function Receipts({ receipts }: { receipts: Receipt[] }): VNode {
  const [most, setMost] = useState(RECEIPTS_AT_FIRST);
  return (
    <Panel title="Tool calls">
      {receipts.length === 0 && <Empty title="No tool has been called" />}
      <div class="receipts">
        {receipts
          .slice(-most)
          .toReversed()
          .map((receipt) => (
            <ReceiptRow key={receipt.id} receipt={receipt} />
          ))}
      </div>
      {receipts.length > most && (
        <button type="button" onClick={() => setMost(most * 5)}>
          Show earlier calls
        </button>
      )}
    </Panel>
  );
}

function Allowance({ commitment: { allowance, spend } }: { commitment: Commitment }): VNode {
  const { used, limit } = allowance;
  const byRole = Object.entries(spend.byRole).map(
    ([role, { calls, inputTokens, outputTokens }]) => [
      words(role),
      `${count(calls, 'call')}, ${roughly(inputTokens + outputTokens)} tokens`,
    ],
  );
  return (
    <Panel title="Allowance">
      <Gauge label="Attempts" used={used.attempts} limit={limit.attempts} format={number} />
      <Gauge label="Model calls" used={used.calls} limit={limit.calls} format={number} />
      <Gauge label="Tokens" used={used.tokens} limit={limit.tokens} format={roughly} />
      {(used.cost > 0 || limit.cost !== undefined) && (
        <Gauge label="Cost" used={used.cost} limit={limit.cost} format={money} />
      )}
      <h3>Spend by role</h3>
      <Facts of={Object.fromEntries(byRole)} />
      <Estimated tokens={spend.total.estimatedTokens} />
    </Panel>
  );
}

function Subagents({ commitment: { id, agent } }: { commitment: Commitment }): VNode {
  const pages = usePages((after) => api.listSubagents({ id, limit: 10, after }), [id]);
  return (
    <Panel title="Sub-agents">
      <Listing pages={pages} empty={<Empty title="None has been needed" />}>
        {(items) => (
          <ul class="plain-list">
            {items.map(({ id, role, label, waitingFor, outcome }) => (
              <li key={id} class="row spread">
                <a href={href('actor', { agent, id })}>
                  {role === 'helper' ? `Helper: ${label}` : words(role)}
                </a>
                <Status
                  of={
                    outcome === 'result'
                      ? 'finished'
                      : (outcome ?? (waitingFor ? 'waiting' : 'running'))
                  }
                />
              </li>
            ))}
          </ul>
        )}
      </Listing>
    </Panel>
  );
}

function Request({ commitment }: { commitment: Commitment }): VNode {
  const { request, description, answer, resources } = commitment;
  const quote = (text: string): VNode => <p class="text">{text}</p>;
  return (
    <Panel title="Request">
      <Facts
        of={{
          Asked: request.length > 0 && request.map(quote),
          'Taken as': !request.includes(description) && quote(description),
          "Agent's last word": answer && quote(answer),
          Linked:
            resources.length > 0 && resources.map(({ kind, ref }) => quote(`${kind}: ${ref}`)),
        }}
      />
    </Panel>
  );
}

function Detail({ commitment }: { commitment: Commitment }): VNode {
  const { id, agent, key, title, status, conversation, audience, deadline, reviewAt } = commitment;
  return (
    <Page
      title={title || key}
      parent={['Commitments', href('commitments', { agent })]}
      summary={
        <>
          <Status of={status} />
          {commitment.waived.length > 0 && (
            <Badge tone="warn">{commitment.waived.length} waived</Badge>
          )}
          <code>{key}</code>
        </>
      }
      tools={
        <>
          <a class="button" href={href('audit', { subject: id })}>
            Decisions
          </a>
          <a class="button" href={href('actor', { agent, id })}>
            Statechart
          </a>
        </>
      }
    >
      <NextStep commitment={commitment} />
      <div class="columns">
        <div class="stack">
          <Criteria commitment={commitment} />
          <Request commitment={commitment} />
          <Receipts receipts={commitment.receipts} />
          <Subagents commitment={commitment} />
        </div>
        <div class="stack">
          <Panel title="Details">
            <Facts
              of={{
                Agent: <a href={href('agent', { id: agent })}>{agent}</a>,
                Conversation: <a href={href('chat', { agent, conversation })}>{conversation}</a>,
                Requester: commitment.requester,
                Audience: audienceOf(audience),
                Opened: dateTime(commitment.createdAt),
                Deadline: deadline && dateTime(deadline),
                Review: reviewAt && dateTime(reviewAt),
                Id: <code>{id}</code>,
              }}
            />
          </Panel>
          <Allowance commitment={commitment} />
          <History entries={commitment.history} />
        </div>
      </div>
    </Page>
  );
}

export function CommitmentPage({ id }: { id: string }): VNode {
  const query = useQuery(() => api.getCommitment({ id }), [id]);
  return <Loaded query={query}>{(commitment) => <Detail commitment={commitment} />}</Loaded>;
}
