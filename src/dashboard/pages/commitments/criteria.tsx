/** A commitment's criteria against its attempts, and the evidence for any one verdict. */

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { words } from '../../ui/format.ts';
import { Badge, Panel, Status, Time, toneOf } from '../../ui/parts.tsx';
import { prose } from '../../ui/prose.ts';
import { Empty } from '../../ui/states.tsx';
import { Explain } from '../../ui/term.tsx';
import type { Commitment } from './actions.tsx';

type Verdict = Commitment['verdicts'][number];
type Criterion = NonNullable<Commitment['card']>['criteria'][number];

const MARKS = { pass: '✓', fail: '✕', unknown: '?', blocked: '⊘', waived: '–' };

const JUDGES: Record<Verdict['findings'][number]['by'], string> = {
  host: 'checked by the host',
  verifier: 'judged by the verifier',
  second_verifier: 'judged by the second verifier',
  person: "on a person's word",
  nobody: 'not judged',
};

function method({ check, attest, guard, waived }: Criterion): string {
  if (waived) return `Waived by ${waived.by}: ${waived.reason}`;
  if (attest) return `For the ${attest} to confirm`;
  if (check && 'function' in check) return `Checked by the function ${check.function}`;
  if (check) return 'tool' in check ? `Exact check with ${check.tool}` : 'Command check';
  return guard === 'protected' ? 'Exact check of protected files' : 'Judged by a verifier';
}

function Mark({ status = 'unknown' }: { status: keyof typeof MARKS | undefined }): VNode {
  return (
    <span class={`mark ${toneOf(status)}`} role="img" aria-label={words(status)}>
      {MARKS[status]}
    </span>
  );
}

function Evidence({ verdict, criteria }: { verdict: Verdict; criteria: Criterion[] }): VNode {
  const { attempt, at, summary, current, findings, objections } = verdict;
  return (
    <div class="evidence">
      <div class="row spread">
        <h3>Evidence for attempt {attempt}</h3>
        <span class="muted">
          <Time at={at} />
        </span>
      </div>
      {!current && <p class="muted">The work had moved on when this came, so it did not count.</p>}
      <p class="muted text">{prose(summary)}</p>
      <ul class="items">
        {findings.map(({ id, status, evidence, retry, by }) => (
          <li key={id}>
            <div class="row">
              <Status of={status} />
              <strong>{criteria.find((criterion) => criterion.id === id)?.text ?? id}</strong>
              <span class="muted">{JUDGES[by]}</span>
            </div>
            <p class="text">{prose(evidence)}</p>
            {retry && <p class="muted text">To do: {retry}</p>}
          </li>
        ))}
        {objections.map(({ kind, text, irreversible }) => (
          <li key={text}>
            <div class="row">
              <Badge tone="bad">Objection</Badge>
              <strong>{kind === 'rule' ? 'Rule broken' : 'False claim'}</strong>
              {irreversible && <span class="muted">the agent cannot put it right</span>}
            </div>
            <p class="text">{prose(text)}</p>
          </li>
        ))}
      </ul>
    </div>
  );
}

function Version({ criteria, verdicts }: { criteria: Criterion[]; verdicts: Verdict[] }): VNode {
  const [chosen, choose] = useState<number>();
  const shown = verdicts.at(chosen ?? -1);
  const marks = (statusIn: (verdict: Verdict) => keyof typeof MARKS | undefined): VNode[] =>
    verdicts.map((verdict, index) => (
      <td key={index} class={verdict.current ? undefined : 'faded'}>
        <Mark status={statusIn(verdict)} />
      </td>
    ));
  return (
    <>
      <div class="scrolls">
        <table class="matrix" aria-label="Criteria against attempts">
          <thead>
            <tr>
              <th scope="col">
                {verdicts.length > 0 ? 'Attempt' : 'Nothing has been verified yet'}
              </th>
              {verdicts.map((verdict, index) => (
                <th key={index} scope="col">
                  <button
                    type="button"
                    aria-label={`Attempt ${verdict.attempt}${verdict.current ? '' : ', did not count'}`}
                    aria-pressed={verdict === shown}
                    onClick={() => choose(index === verdicts.length - 1 ? undefined : index)}
                  >
                    {verdict.attempt}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {criteria.map((criterion) => (
              <tr key={criterion.id}>
                <th scope="row">
                  {criterion.text}
                  <p class="muted">
                    {method(criterion)}
                    <Explain text={method(criterion)} />
                  </p>
                </th>
                {marks(({ findings }) => findings.find(({ id }) => id === criterion.id)?.status)}
              </tr>
            ))}
            {verdicts.some(({ objections }) => objections.length > 0) && (
              <tr>
                <th scope="row">
                  No objection
                  <p class="muted">A broken rule or a false claim withholds the pass</p>
                </th>
                {marks(({ objections }) => (objections.length > 0 ? 'fail' : 'pass'))}
              </tr>
            )}
          </tbody>
        </table>
      </div>
      {shown && <Evidence verdict={shown} criteria={criteria} />}
    </>
  );
}

export function Criteria({ commitment }: { commitment: Commitment }): VNode {
  const { card, cardVersion, amendments, verdicts, status } = commitment;
  const [chosen, choose] = useState<number>();
  const version = chosen ?? cardVersion;
  const cause = amendments[version - 2];

  if (!card) {
    return (
      <Panel title="Criteria">
        <Empty title="No criteria">
          {status === 'drafting' && 'A writer is setting them now.'}
        </Empty>
      </Panel>
    );
  }
  return (
    <Panel title="Criteria">
      {amendments.length > 0 && (
        <div class="row">
          {[1, ...amendments.map((one) => one.version)].map((one) => (
            <button
              key={one}
              type="button"
              aria-pressed={one === version}
              class={one === version ? 'primary' : undefined}
              onClick={() => choose(one === cardVersion ? undefined : one)}
            >
              Version {one}
            </button>
          ))}
        </div>
      )}
      {version < cardVersion && <p class="muted">This version no longer holds.</p>}
      {cause && (
        <p class="muted text">
          Amended by {cause.by}, <Time at={cause.at} />: {cause.change}.{' '}
          {cause.reason ? `Reason: ${cause.reason}` : `They said: ${cause.words.join(' ')}`}
        </p>
      )}
      <Version
        key={version}
        criteria={(amendments[version - 1]?.replaced ?? card).criteria}
        verdicts={verdicts.filter((verdict) => verdict.cardVersion === version)}
      />
    </Panel>
  );
}
