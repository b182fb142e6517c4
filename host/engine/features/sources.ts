/** Scans a source with its agent's own tools. */

import { blockOn } from '../../../actors/core/agent/block.ts';
import { lookingTools } from '../../../actors/core/protocols/check-problem.ts';
import { takeItems } from '../../../actors/features/sources/assignments.ts';
import type { SourceRow } from '../../../actors/features/sources/kinds.ts';
import type { Scan, SourceEvent } from '../../../actors/features/sources/protocol.ts';
import { must } from '../../../actors/kernel/tables.ts';
import { toolName } from '../../adapters/mcp/tool-name.ts';
import { untilHeld } from '../../control/cluster/lease.ts';
import { pacer } from '../../kernel/slices.ts';
import type { Core } from '../core.ts';
import { readTool } from '../effects/run-tool.ts';
import type { EffectHandler } from '../loop/outbox.ts';
import { type Read, scan, Unanswered } from './sources-scan.ts';

function reader(core: Core, { agent: id, definition }: SourceRow, signal: AbortSignal): Read {
  const { connection, delivery } = definition;
  const agent = core.agent(id);

  return async (name, args) => {
    const tool = agent.implementations.get(toolName(connection, name));
    if (!tool) {
      const server = agent.servers.find((server) => server.name === connection);
      if (server?.problem) throw new Unanswered(server.problem);
      throw new Error(`The connection "${connection}" offers no tool "${name}".`);
    }
    if (!lookingTools(agent).includes(tool.name)) {
      throw new Error(
        `"${name}" is a write or needs approval. If it changes nothing, list it under mcp.${connection}.readOnly.`,
      );
    }

    const outcome = await readTool(core.clock, tool, args, {
      agent: id,
      conversation: delivery.conversation,
      sender: 'host',
      context: undefined,
      commitments: [],
      idempotencyKey: core.ids.token(),
      signal,
      checkpoint: async () => {},
      whenHeld: () => untilHeld(core.share?.fence, signal),
    });
    if (outcome.status !== 'succeeded') {
      const cause = outcome.status === 'failed' ? outcome.error.message : outcome.reason;
      const isNamed = cause.startsWith(`The MCP server "${connection}"`);
      throw new Unanswered(
        isNamed ? cause : `The connection "${connection}" failed at "${name}": ${cause}`,
      );
    }
    if (outcome.cut)
      throw new Error('The result was too large and was cut. Ask for smaller pages.');
    return outcome.result;
  };
}

export async function scanOnce(core: Core, source: SourceRow, signal: AbortSignal): Promise<Scan> {
  const { agent, definition } = source;
  const server = core.agent(agent).servers.find(({ name }) => name === definition.connection);
  if (server?.tools.length === 0) await server.reach();
  return scan(definition, reader(core, source, signal), pacer(core.clock));
}

/** Each may open a commitment. Taking one again changes nothing, so a scan may stop between two steps. */
const ITEMS_PER_STEP = 20;

export function scanHandler(core: Core): EffectHandler {
  return async ({ row: { agent, actor: id }, signal, update, report }) => {
    const tell = (event: SourceEvent): Promise<boolean> => report(event);
    if (blockOn(core.loop.view(agent))) return tell({ type: 'block.placed' });

    const source = must(core.store.get('sources', { id }), `Source ${id}`);
    const scan = await scanOnce(core, source, signal);
    let taken = 0;
    for (; scan.items.length - taken > ITEMS_PER_STEP; taken += ITEMS_PER_STEP) {
      const items = scan.items.slice(taken, taken + ITEMS_PER_STEP);
      if (!(await update('scanned', (step) => takeItems(step, source, items)))) return;
    }
    return tell({ type: 'scanned', scan, taken });
  };
}
