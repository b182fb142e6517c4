import { finished } from 'node:stream/promises';
import { nameSchema } from '../../../actors/core/conversation/accept.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { loadSetup } from '../../config/setup.ts';
import { ensureOutsideAgent } from '../../mcp/session.ts';
import { serveOnStdio } from '../../mcp/transports.ts';
import { Screen } from '../output/screen.ts';
import { OPERATOR } from '../run/task.ts';
import { stopRequested } from '../shared/signals.ts';
import { hostFinder, placeFlags } from './find-host.ts';

const flagsSchema = placeFlags.extend({ from: nameSchema.default(OPERATOR) });

/** Standard output is the protocol's, so all else goes to stderr. */
export async function mcp(given: RawFlags): Promise<number> {
  const { agent: named, conversation, from } = checkFlags(flagsSchema, given);
  const { host, close } = hostFinder(given, (await loadSetup(given, 'records')).data);
  const stopping = stopRequested();
  const screen = new Screen(process.stderr);

  try {
    const first = await host();
    const agent = named ?? (await ensureOutsideAgent(first));
    await first.listOutsideTools({ agent });

    const server = serveOnStdio({ host, agent, conversation, from }, ({ message }) =>
      screen.line(message),
    );
    screen.line(`Serving MCP on stdio for agent "${agent}", conversation "${conversation}".`);
    await Promise.race([stopping, finished(process.stdin, { writable: false }).catch(() => {})]);
    await server.close();
    return 0;
  } finally {
    await close();
  }
}
