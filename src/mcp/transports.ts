/** The MCP server on standard input and output, and on HTTP. */

import { createMcpHandler } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { mcpServer } from './server.ts';
import type { ExternalSession } from './session.ts';

export function serveOnStdio(
  session: ExternalSession,
  onerror: (error: Error) => void,
): { close(): Promise<void> } {
  return serveStdio(() => mcpServer(session), { onerror });
}

export type HttpHandler = (
  request: Request,
  body: unknown,
  session: ExternalSession,
) => Promise<Response>;

/** It keeps no sessions, so a client carries on across a restart of the host. */
export function httpHandler(closing: AbortSignal, onerror: (error: Error) => void): HttpHandler {
  const handler = createMcpHandler(
    ({ authInfo }) => mcpServer(authInfo?.extra?.session as ExternalSession),
    {
      onerror,
    },
  );
  closing.addEventListener('abort', () => void handler.close());

  return (request, parsedBody, session) =>
    handler.fetch(request, {
      parsedBody,
      authInfo: { token: '', clientId: session.from, scopes: [], extra: { session } },
    });
}
