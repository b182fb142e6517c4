/** The health of many shards, as one report. */

import { rising } from '../operations/define/merge.ts';
import { type Health, type HealthFinding, noWorker, unansweredFinding } from './health.ts';

/** These count things, so they are worded anew from the totals. */
const COUNTING = ['unanswered', 'no_worker'];

function distinct(findings: HealthFinding[]): HealthFinding[] {
  const kept = findings.filter(({ code }) => !COUNTING.includes(code));
  return [...new Map(kept.map((finding) => [finding.message, finding])).values()];
}

/** A shard that moves meanwhile may be in two parts. Its agents are listed once. */
export function mergeHealth(parts: Health[]): Health {
  const sum = (read: (part: Health) => number): number =>
    parts.reduce((total, part) => total + read(part), 0);
  const most = (read: (part: Health) => number | null): number | null => {
    const known = parts.flatMap((part) => read(part) ?? []);
    return known.length > 0 ? Math.max(...known) : null;
  };

  const buses = parts.flatMap(({ bus }) => bus ?? []);
  const bus = buses[0] && {
    description: buses[0].description,
    connected: buses.every(({ connected }) => connected),
    has_workers: buses.some(({ has_workers }) => has_workers),
    waiting_jobs: sum(({ bus }) => bus?.waiting_jobs ?? 0),
  };
  const unanswered = sum((part) => part.unanswered);

  const problems = distinct(parts.flatMap((part) => part.problems));
  const warnings = distinct(parts.flatMap((part) => part.warnings));
  if (unanswered > 0) problems.push(unansweredFinding(unanswered));
  if (bus?.connected && !bus.has_workers)
    (bus.waiting_jobs > 0 ? problems : warnings).push(noWorker(bus.waiting_jobs));

  return {
    ok: problems.length === 0,
    problems,
    warnings,
    heartbeat_age_seconds: most((part) => part.heartbeat_age_seconds),
    overdue_seconds: most((part) => part.overdue_seconds) ?? 0,
    unanswered,
    oldest_unanswered_seconds: most((part) => part.oldest_unanswered_seconds),
    set_aside: sum((part) => part.set_aside),
    bus: bus ?? null,
    connectors: [
      ...new Map(parts.flatMap((part) => part.connectors).map((one) => [one.name, one])).values(),
    ],
    agents: [
      ...new Map(parts.flatMap((part) => part.agents).map((one) => [one.id, one])).values(),
    ].sort((a, b) => rising(a.id, b.id)),
  };
}
