import { count } from '../../../actors/kernel/text.ts';
import type { Health } from '../../../host/runtime/health.ts';
import type { RawFlags } from '../../config/flags.ts';
import { printResult, type Screen } from '../output/screen.ts';
import { withRecords } from '../shared/records.ts';

function showHealth(screen: Screen, found: Health): void {
  screen.line(found.ok ? ['green', 'Healthy'] : ['red', 'Not healthy']);
  for (const { code, message } of found.problems) screen.line(['red', `  ✗ ${code}: `], message);
  for (const { code, message } of found.warnings) screen.line(['yellow', `  ! ${code}: `], message);

  if (found.bus) screen.line(['dim', '  bus    '], found.bus.description);
  for (const { id, name, state, shards, lag_ms: lag } of found.cluster?.hosts ?? []) {
    const facts = [
      state,
      count(shards.length, 'shard'),
      ...(lag === null ? [] : [`lag ${lag} ms`]),
    ];
    const self = id === found.cluster?.host ? ' (this one)' : '';
    screen.line(['dim', '  host   '], `${name}${self}: ${facts.join(', ')}`);
  }
  for (const { id, open, capacity, paused } of found.agents) {
    const load = `${count(open, 'open commitment')} of at most ${capacity}`;
    screen.line(['dim', '  agent  '], `${id}: ${load}${paused ? ', paused' : ''}`);
  }
}

export async function health(flags: RawFlags): Promise<number> {
  const found = await withRecords(flags, (records) => records.health());
  printResult(flags, found, showHealth);
  return found.ok ? 0 : 1;
}
