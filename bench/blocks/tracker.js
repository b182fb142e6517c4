/** An MCP server on stdio that lists so many issues. */

import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

const issues = Array.from({ length: Number(process.argv[2]) }, (_, id) => ({
  id,
  title: `Issue ${id}`,
  by: 'ann',
}));

const server = new McpServer({ name: 'tracker', version: '1' });
for (const [name, result] of Object.entries({
  whoami: { login: 'bot', tenant: 'example' },
  issues: { issues },
})) {
  server.registerTool(name, { description: name }, () => ({
    content: [{ type: 'text', text: JSON.stringify(result) }],
  }));
}
await server.connect(new StdioServerTransport());
