/** From judged conversations to their totals, and their errors against the labels. */

import { type Estimate, rate } from '../statistics.ts';
import type { Replayed, Usage } from './replay.ts';

export interface Mistakes extends Estimate {
  ids: string[];
  of: number;
}

/** Each is `null` if no conversation has the label that it needs. */
export interface Score {
  misses: Mistakes | null;
  falseAlarms: Mistakes | null;
}

export interface ReplaySummary {
  /** The conversations that the rest is about: those on which every judge gave a result. */
  judged: number;
  outcomes: Record<string, number>;
  /** `share` is of the recorded agent's characters. */
  usage: Record<string, Usage & { share: number }>;
  review: Score;
  baseline: Score | null;
}

export function isJudged({ review, baseline }: Replayed): boolean {
  return review.outcome !== 'not_judged' && baseline?.outcome !== 'not_judged';
}

function scoreOf(runs: Replayed[], judge: 'review' | 'baseline'): Score {
  function mistakes(label: boolean): Mistakes | null {
    const labelled = runs.filter((run) => run.label === label);
    if (labelled.length === 0) return null;

    const isWrong = (run: Replayed): boolean => (run[judge]?.outcome === 'flagged') === label;
    const ids = labelled.filter(isWrong).map(({ id }) => id);
    return { ids, of: labelled.length, ...rate(labelled.map((run) => Number(isWrong(run)))) };
  }
  return { misses: mistakes(false), falseAlarms: mistakes(true) };
}

export function summariseReplay(all: Replayed[]): ReplaySummary {
  const runs = all.filter(isJudged);
  const outcomes: ReplaySummary['outcomes'] = {};
  const usage: ReplaySummary['usage'] = {};

  for (const { review, usage: used } of runs) {
    outcomes[review.outcome] = (outcomes[review.outcome] ?? 0) + 1;
    for (const [role, { calls, characters }] of Object.entries(used)) {
      usage[role] ??= { calls: 0, characters: 0, share: 0 };
      usage[role].calls += calls;
      usage[role].characters += characters;
    }
  }
  for (const total of Object.values(usage))
    total.share = total.characters / (usage.agent?.characters ?? 1);

  return {
    judged: runs.length,
    outcomes,
    usage,
    review: scoreOf(runs, 'review'),
    baseline: runs.some(({ baseline }) => baseline) ? scoreOf(runs, 'baseline') : null,
  };
}
