import type { VNode } from 'preact';
import { api } from '../../data/api.ts';
import { href } from '../../data/place.ts';
import { usePages, useQuery } from '../../data/query.ts';
import { useViewer } from '../../data/viewer.ts';
import { Actions } from '../../ui/actions.tsx';
import { audienceOf, count, dateTime, money, number, roughly, words } from '../../ui/format.ts';
import { Markdown } from '../../ui/markdown.tsx';
import {
  Badge,
  type Entry,
  Estimated,
  Facts,
  Gauge,
  History,
  Page,
  Panel,
  Status,
  toneOf,
} from '../../ui/parts.tsx';
import { placeOf, requestText } from '../../ui/prose.ts';
import { Empty, Listing, Loaded } from '../../ui/states.tsx';
import { Said } from '../../ui/term.tsx';
import { nameOf } from '../agents/runner.tsx';
import { attachmentsIn } from '../chat/attachments.tsx';
import { actionsOn, actionsOnCall, type Commitment, nameOfCall } from './actions.tsx';
import { problemWith, Receipts, RunnerReports } from './calls.tsx';
import { Criteria } from './criteria.tsx';

function NextStep({ commitment }: { commitment: Commitment }): VNode {
  const { status, next, receipts } = commitment;
  const undecided = receipts.filter((receipt) => actionsOnCall(receipt).length > 0);
  return (
    <section class={`next ${toneOf(status)}`} aria-label="Next step">
      <h2>Next step</h2>
      <p class="text" aria-live="polite">
        <Said text={next} />
      </p>
      {undecided.map((receipt) => (
        <div key={receipt.id} class="row">
          <code>{nameOfCall(receipt)}</code>
          <code class="muted text grows">{JSON.stringify(receipt.args).slice(0, 400)}</code>
          <Actions of={actionsOnCall(receipt)} />
          {problemWith(receipt) && <p class="problem text">{problemWith(receipt)}</p>}
        </div>
      ))}
      <div class="row">
        <Actions of={actionsOn(commitment)} />
      </div>
    </section>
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
  const pages = usePages(api.listSubagents, { id, limit: 10 });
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
  const { request, description, answer, resources, attachments } = commitment;
  const quote = (text: string): VNode => <blockquote class="text">{requestText(text)}</blockquote>;
  return (
    <Panel title="Request">
      <Facts
        of={{
          Asked: request.length > 0 && request.map(quote),
          Attached: attachments.length > 0 && attachmentsIn(commitment, attachments),
          'Taken as': !request.includes(description) && quote(description),
          "Agent's last word": answer && <Markdown text={answer} />,
          Linked:
            resources.length > 0 && resources.map(({ kind, ref }) => quote(`${kind}: ${ref}`)),
        }}
      />
    </Panel>
  );
}

function historyOf({ history, receipts }: Commitment): Entry[] {
  // The host also notes steps that change nothing which is shown here.
  const isNews = ({ status, by, reason, call }: Entry, index: number): boolean =>
    Boolean(by ?? reason ?? call) || status !== history[index - 1]?.status;
  return history.filter(isNews).map((entry) => {
    const receipt = entry.call && receipts.find(({ id }) => id === entry.call?.receipt);
    return receipt ? { ...entry, call: { ...entry.call, tool: nameOfCall(receipt) } } : entry;
  });
}

function Detail({ commitment }: { commitment: Commitment }): VNode {
  const { id, agent, key, title, status, conversation, audience, deadline, reviewAt } = commitment;
  const runner = useViewer().agents.find((one) => one.id === agent)?.runner;
  return (
    <Page
      title={title || 'Untitled work'}
      parent={['Commitments', href('commitments', { agent })]}
      summary={
        <>
          <Status of={status} />
          {commitment.waived.length > 0 && (
            <Badge tone="warn">{commitment.waived.length} waived</Badge>
          )}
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
          {runner?.kind === 'acp' && <RunnerReports commitment={commitment} />}
          <Receipts commitment={commitment} />
          <Subagents commitment={commitment} />
        </div>
        <div class="stack">
          <Panel title="Details">
            <Facts
              of={{
                Agent: <a href={href('agent', { id: agent })}>{agent}</a>,
                'Work is done by': runner && nameOf(runner),
                Conversation: (
                  <a href={href('chat', { agent, conversation })}>{placeOf(conversation)}</a>
                ),
                Requester: commitment.requester,
                Audience: audienceOf(audience),
                Opened: dateTime(commitment.createdAt),
                Deadline: deadline && dateTime(deadline),
                Review: reviewAt && dateTime(reviewAt),
                Key: <code>{key}</code>,
                Id: <code>{id}</code>,
              }}
            />
          </Panel>
          <Allowance commitment={commitment} />
          <History entries={historyOf(commitment)} />
        </div>
      </div>
    </Page>
  );
}

export function CommitmentPage({ id }: { id: string }): VNode {
  const query = useQuery(() => api.getCommitment({ id }), [id]);
  return <Loaded query={query}>{(commitment) => <Detail commitment={commitment} />}</Loaded>;
}
