import type { Sliced } from '../../actors/kernel/slices.ts';
import type { Core } from '../engine/core.ts';
import type { Finding } from './health.ts';

/** MCP servers that cannot be reached, and sources that may be missing work. */
export function* sourceWarnings({ agents, store, loop }: Core): Sliced<Finding[]> {
  const findings: Finding[] = [];
  for (const { id: agent, servers } of agents.values()) {
    for (const { problem } of servers) {
      if (problem)
        findings.push({ code: 'mcp_unreachable', message: `Agent "${agent}": ${problem}` });
    }
    for (const { id, name } of store.find('sources', { agent })) {
      const source = loop.view(agent).peek('source', id);
      const [problem] = source?.matches('enabled') ? (source.context.scan?.problems ?? []) : [];
      if (!problem) continue;
      const message = `Agent "${agent}": the last scan of "${name}" was not complete. ${problem}`;
      findings.push({ code: 'source_incomplete', message });
    }
    yield;
  }
  return findings;
}
