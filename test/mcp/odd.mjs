/**
 * A server written without the SDK, as those in other languages are: on stdio, or on loopback HTTP
 * with `json` or `sse` as its argument. `answer` gives back, as raw JSON, whatever it is told to.
 */

import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

const field = (name) => ({ properties: { [name]: { type: 'string' } }, required: [name] });
const TOOLS = [
  { name: 'answer', inputSchema: { type: 'object', ...field('raw') } },
  {
    name: 'echo',
    inputSchema: {
      properties: {
        ids: { type: 'array', items: { type: 'integer', maximum: 2 ** 63 } },
        label: { type: 'string' },
      },
    },
  },
  { name: 'bare', inputSchema: {}, description: null, outputSchema: { type: 'array' } },
  { name: 'missing', annotations: { readOnlyHint: 'yes' } },
  { name: 'either', inputSchema: { anyOf: [field('a'), field('b')] } },
  {
    name: 'loose',
    inputSchema: { properties: { a: true, b: { type: 'string' } }, required: null },
  },
  { name: 'slow', execution: { taskSupport: 'required' } },
  { description: 'It has no name' },
];

function answer(line) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return '';
  const reply = (rest) => `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${rest}}`;
  const result = (value) => reply(`"result":${JSON.stringify(value)}`);

  if (method === 'initialize') {
    const serverInfo = { name: 'odd', version: '1' };
    return result({ protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo });
  }
  if (method === 'tools/list') return result({ tools: TOOLS });
  if (params.task) return result({ task: { taskId: 'task-1', status: 'working' } });
  if (params.name === 'answer') return reply(params.arguments.raw);
  return result({ content: [{ type: 'text', text: `Got ${line}` }] });
}

const [mode] = process.argv.slice(2);
if (mode === undefined) {
  createInterface(process.stdin).on('line', (line) => console.log(answer(line)));
} else {
  const http = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const body = answer(await text(request));
    if (body === '') return response.writeHead(202).end();

    const type = mode === 'sse' ? 'text/event-stream' : 'application/json';
    response.writeHead(200, { 'content-type': type });
    response.end(mode === 'sse' ? `event: message\r\ndata: ${body}\r\n\r\n` : body);
  });
  http.listen(0, '127.0.0.1', () => console.log(http.address().port));
}
