import { once } from 'node:events';
import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { describe, expect, onTestFinished, test } from 'vitest';
import { served } from '../api/served.ts';
import { DEFINITION } from './support.ts';

const issues = { agent: 'default', source: 'issues' };

/** A tracker on a loopback port. While `state.trouble` is set, every request meets it. */
async function trackerWith(state) {
  const { fetch } = createMcpHandler(() => {
    const server = new McpServer({ name: 'tracker', version: '1' });
    const structuredContent = { login: 'bot', organisation: 'example', issues: [] };
    for (const name of ['whoami', 'list_issues'])
      server.registerTool(name, {}, () => ({ content: [], structuredContent }));
    return server;
  });
  const http = createServer(
    getRequestListener((request) => {
      if (!state.trouble) return fetch(request);
      if (state.trouble === 'hang') return new Promise(() => {});
      return new Response('No', { status: state.trouble });
    }),
  );
  await once(http.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void http.close().closeAllConnections());
  return `http://127.0.0.1:${http.address().port}/mcp`;
}

describe.each(['from the start', 'once it is connected'])('a tracker that fails %s', (when) => {
  test.each([
    ['hang', /did not answer in time|timed out/],
    [500, /failed with HTTP 500/],
    [401, /refused its credentials with HTTP 401/],
  ])('with %s is named, and the account and the host are not blamed', async (trouble, cause) => {
    const state = { trouble: when === 'from the start' ? trouble : undefined };
    const limit = state.trouble === 'hang' ? 'startSeconds' : 'timeoutSeconds';
    const tracker = {
      url: await trackerWith(state),
      readOnly: ['whoami', 'list_issues'],
      ...(trouble === 'hang' && { [limit]: 0.2 }),
    };
    const { host } = await served({ agents: [{ id: 'default', mcp: { tracker } }] });
    await host.saveSource({ ...issues, definition: DEFINITION });

    state.trouble = trouble;
    const { coverage, problems } = await host.previewSource(issues);
    expect({ coverage, problems }).toEqual({
      coverage: 'none',
      problems: [expect.stringMatching(cause)],
    });
    expect(problems[0]).toMatch(/^The (MCP server|connection) "tracker"/);
    expect(problems[0]).not.toMatch(/account|host|verify|Check its url/i);
  });
});
