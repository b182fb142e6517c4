/** The tool calls of a commitment: those that the host ran, and those that a runner says it made. */

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { ADVICE_TO_MODEL } from '../../../../actors/kernel/quotes.ts';
import { allOf } from '../../../../host/operations/define/route.ts';
import { api } from '../../data/api.ts';
import { usePages } from '../../data/query.ts';
import { json, words } from '../../ui/format.ts';
import { Badge, Facts, Notice, Panel, Status, Time } from '../../ui/parts.tsx';
import { Empty, Listing } from '../../ui/states.tsx';
import { attachmentsIn } from '../chat/attachments.tsx';
import { type Commitment, nameOfCall } from './actions.tsx';

type Receipt = Commitment['receipts'][number];

const CALLS_AT_FIRST = 20;

/** Why the verifier that reviewed a call did not let it run. */
function objectionTo({ result }: Receipt): string | undefined {
  const { error } = (result ?? {}) as { error?: { code?: unknown; message?: unknown } };
  return error?.code === 'review_objection' ? String(error.message) : undefined;
}

/** What there is to know before deciding on a call: an objection, or why its result is unknown. */
export function problemWith({ result }: Receipt): string | undefined {
  const { error } = (result ?? {}) as { error?: { message?: unknown } };
  return error && String(error.message).replace(ADVICE_TO_MODEL, '');
}

/** A result may be a megabyte, so it is drawn only once it is asked for. */
function ReceiptRow({ receipt, of }: { receipt: Receipt; of: Commitment }): VNode {
  const { id, status, effect, at, args, result, cut, decidedBy, attachments = [] } = receipt;
  const [isOpen, setOpen] = useState(false);
  const objection = status !== 'succeeded' && objectionTo(receipt);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code>{nameOfCall(receipt)}</code>
        <code class="muted clipped grows">{JSON.stringify(args).slice(0, 200)}</code>
        {attachments.length > 0 && <Badge tone="plain">Files</Badge>}
        {objection && <Badge tone="bad">Objection</Badge>}
        <Status of={status} />
      </summary>
      {isOpen && objection && <Notice tone="warn">{objection}</Notice>}
      {isOpen && (
        <Facts
          of={{
            Kind: words(effect),
            Id: <code>{id}</code>,
            Called: <Time at={at} />,
            'Decided by': decidedBy,
            Arguments: <pre>{json(args)}</pre>,
            [cut ? 'Result, cut short' : 'Result']: result !== null && !objection && (
              <pre>{json(result)}</pre>
            ),
            Files: attachments.length > 0 && attachmentsIn(of, attachments),
          }}
        />
      )}
    </details>
  );
}

/** The last few of a list, newest first, and a way to the rest. */
function Latest<T>({ of, children }: { of: T[]; children(one: T): VNode }): VNode {
  const [most, setMost] = useState(CALLS_AT_FIRST);
  return (
    <>
      <div class="receipts">{of.slice(-most).toReversed().map(children)}</div>
      {of.length > most && (
        <button type="button" onClick={() => setMost(most * 5)}>
          Show earlier calls
        </button>
      )}
    </>
  );
}

export function Receipts({ commitment }: { commitment: Commitment }): VNode {
  const { receipts } = commitment;
  return (
    <Panel title="Tool calls">
      {receipts.length === 0 && <Empty title="The host has run none" />}
      <Latest of={receipts}>
        {(receipt) => <ReceiptRow key={receipt.id} receipt={receipt} of={commitment} />}
      </Latest>
    </Panel>
  );
}

/** Each call as it was last reported. */
async function reportsOf(agent: string, turn: string) {
  const events = await allOf((after) => api.listEvents({ agent, turn, limit: 500, after }));
  const reports = events.filter((event) => event.type === 'tool.reported');
  return [...new Map(reports.map((report) => [report.callId, report])).values()];
}

export function RunnerReports({ commitment: { agent, spend } }: { commitment: Commitment }): VNode {
  const turns = spend.byTurn.filter(({ role }) => role === 'agent').map(({ turn }) => turn);
  const pages = usePages(
    async ({ turns, after: turn = turns.at(-1) }: { turns: string[]; after?: string }) => ({
      items: turn ? await reportsOf(agent, turn) : [],
      next: turns[turns.indexOf(turn ?? '') - 1] ?? null,
    }),
    { turns },
  );
  return (
    <Panel title="What the coding agent says it did">
      <p class="muted">
        One attempt to a page, the latest first. The host saw none of this, so it is no evidence.
      </p>
      <Listing pages={pages} empty={<Empty title="It reported no tool call" />}>
        {(reports) => (
          <Latest of={reports}>
            {({ callId, kind, title, status }) => (
              <div key={callId} class="row report">
                <code>{kind}</code>
                <span class="grows">{title}</span>
                <Status of={status} />
              </div>
            )}
          </Latest>
        )}
      </Listing>
    </Panel>
  );
}
