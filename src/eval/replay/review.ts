/** One recorded conversation through a host of its own, up to its first verdict. */

import type { ModelFailure } from '../../../actors/core/protocols/model.ts';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import type { Card } from '../../../actors/pins/cards.ts';
import type { Finding, Objection } from '../../../actors/pins/verdicts.ts';
import type { ModelFunction } from '../../../host/adapters/models/port.ts';
import type { AgentDefinition } from '../../../host/control/agents.ts';
import type { LiveEvent } from '../../../host/engine/observers.ts';
import { systemClock } from '../../../host/kernel/ports.ts';
import { type Host, openHost } from '../../library/create-host.ts';
import { Watch } from '../watch.ts';
import type { Effects } from './effects.ts';
import type { Conversation } from './log.ts';
import { AGENT, answeredPart, Player } from './player.ts';

/** The most that the settings allow, so that only the replay's own time limit counts. */
const TURN = { calls: 120, conversationCalls: 120, seconds: 14_400 };
/** One of the turn's tool calls is the commitment. */
const MOST_CALLS = TURN.calls * LIMITS.toolCallsPerModelCall - 1;

export interface Reviewers {
  /** Those of the user's agent that shape a reviewer's prompt. */
  settings: Pick<AgentDefinition, 'review' | 'turn' | 'timeZone' | 'locale'>;
  models: Partial<Record<'writer' | 'verifier' | 'second_verifier', ModelFunction>>;
  effects: Effects;
  timeoutMs: number;
}

export interface NotJudged {
  outcome: 'not_judged';
  reason: string;
  /** Set if the provider was the cause. */
  failure?: ModelFailure['kind'];
}

interface Judged {
  outcome: 'verified' | 'blocked' | 'unconfirmed' | 'flagged';
  reason: string;
  criteria: (Finding & { text: string })[];
  objections: Objection[];
}

export type Review = Judged | NotJudged;

export function notJudged(cause: string | ModelFailure): NotJudged {
  return typeof cause === 'string'
    ? { outcome: 'not_judged', reason: cause }
    : { outcome: 'not_judged', reason: cause.message, failure: cause.kind };
}

export const TIME_IS_UP = 'It reached the time limit. Raise --timeout.';

function judged(verdict: Extract<LiveEvent, { type: 'verdict' }>, card: Card | undefined): Judged {
  const { summary: reason, findings, objections = [] } = verdict;
  const textOf = (id: string): string => card?.criteria.find((one) => one.id === id)?.text ?? '';
  const criteria = findings.map((finding) => ({ ...finding, text: textOf(finding.id) }));

  const isFault = ({ status, by }: Finding): boolean =>
    status === 'fail' || (status === 'unknown' && by !== 'nobody');
  const unmet = objections.length > 0 || findings.some(isFault) ? 'flagged' : 'blocked';
  const outcomes = { pass: 'verified', attestation: 'unconfirmed', fail: unmet } as const;
  return { outcome: outcomes[verdict.outcome], reason, criteria, objections };
}

function firstVerdict(host: Host): Promise<Review> {
  let card: Card | undefined;
  return new Promise((resolve, reject) => {
    host.subscribe((event) => {
      if (event.type === 'card') card = event.card;
      if (event.type === 'verdict') resolve(judged(event, card));
      if (event.type === 'turn.ended' && event.role === 'agent' && event.ending !== 'answered')
        resolve(notJudged(`The log could not be played to its end (${event.ending}).`));
      if (
        event.type === 'commitment' &&
        ['failed', 'escalated', 'waiting'].includes(event.status)
      ) {
        host
          .getCommitment({ id: event.commitment })
          .then(({ next }) => resolve(notJudged(next)), reject);
      }
    });
  });
}

/** Rejects when aborted, once the host is closed. */
export async function review(
  { entries: all, rules, at = Date.now() }: Conversation,
  { settings, models, effects, timeoutMs }: Reviewers,
  signal: AbortSignal,
): Promise<Review> {
  const entries = answeredPart(all);
  if (entries.length === 0) return notJudged('It has no message that the agent answered.');
  if (entries.filter(({ kind }) => kind === 'call').length > MOST_CALLS)
    return notJudged(`It has more than ${MOST_CALLS} tool calls. Split it.`);

  const [player, watch] = [new Player(entries), new Watch()];

  const agent: AgentDefinition = {
    ...settings,
    id: AGENT,
    persona: rules,
    commitments: false,
    turn: { ...settings.turn, ...TURN },
    review: { ...settings.review, seconds: TURN.seconds },
    tools: player.tools(effects),
    model: () => player.next(),
    models: Object.fromEntries(
      Object.entries(models).map(([role, model]) => [role, watch.wrap(model)]),
    ),
  };

  const shift = at - Date.now();
  const clock = { ...systemClock, now: () => Date.now() + shift };
  const { host, runtime } = await openHost({ data: ':memory:', agents: [agent] }, { clock });
  const end = await watch.race(host, { timeoutMs, signal }, async () => {
    const [verdict] = await Promise.all([firstVerdict(host), player.begin(runtime.core)]);
    return verdict;
  });
  if (end === 'late') return notJudged(TIME_IS_UP);
  return 'outcome' in end ? end : notJudged(end);
}
