/** Writes the listing of all that users may depend on. A test compares it, so no change to it is an accident. */

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client, InMemoryTransport } from '@modelcontextprotocol/client';
import type { Command } from 'commander';
import { pino } from 'pino';
import { jsonSchemaOf } from '../actors/core/protocols/host-tool.ts';
import type { ToolSpec } from '../actors/core/protocols/model.ts';
import { composition } from '../actors/features/composition.ts';
import { type AppParts, createApp } from '../src/api/app.ts';
import { endpointsOf } from '../src/api/endpoints.ts';
import { openApiDocument } from '../src/api/openapi.ts';
import { buildProgram, fillGroup } from '../src/cli/program.ts';
import { configSchema } from '../src/config/schema.ts';
import { type Host, openHost } from '../src/library/create-host.ts';
import { machines } from '../src/machines.ts';
import { mcpServer } from '../src/mcp/server.ts';

const root = dirname(import.meta.dirname);
export const SURFACE_FILE = join(root, 'test', 'compatibility', 'surface.txt');

interface Schema {
  $ref?: string;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  default?: unknown;
  anyOf?: Schema[];
  oneOf?: Schema[];
  items?: Schema;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
}

const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
const choicesOf = (schema: Schema): Schema[] =>
  (schema.anyOf ?? schema.oneOf)?.flatMap(choicesOf) ?? [schema];

function valuesOf({ items, additionalProperties: rest }: Schema): Schema | undefined {
  return items ?? (typeof rest === 'object' && Object.keys(rest).length > 0 ? rest : undefined);
}

function typeOf(schema: Schema): string {
  const names = choicesOf(schema).flatMap((choice) => {
    const values = valuesOf(choice);
    if (choice.$ref) return choice.$ref.replace(/.*\//, '').replace(/^__schema\d+$/, 'any');
    if (choice.enum || 'const' in choice)
      return (choice.enum ?? [choice.const]).map((value) => JSON.stringify(value));
    return values
      ? `${choice.items ? 'list' : 'map'} of (${typeOf(values)})`
      : (choice.type ?? 'any');
  });
  return [...new Set(names)].join(' | ');
}

/** One line for each field, with its own fields under it. */
function fieldsOf(schema: Schema): string[] {
  const groups = choicesOf(schema).map((choice) => {
    const values = valuesOf(choice);
    if (values) return fieldsOf(values);
    return Object.entries(choice.properties ?? {}).flatMap(([name, field]) => {
      const mark = choice.required?.includes(name) ? '' : '?';
      const isShown = field.default !== undefined && JSON.stringify(field.default) !== '{}';
      const fallback = isShown ? ` = ${JSON.stringify(field.default)}` : '';
      return [`${name}${mark}: ${typeOf(field)}${fallback}`, ...indented(fieldsOf(field))];
    });
  });
  return groups
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? ['or', ...lines] : lines));
}

/** Entry points only list names from other files, so their text says all that they export, types too. */
function exported(): string[] {
  const { exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  return Object.entries<{ default?: string }>(exports).flatMap(([entry, { default: built }]) => {
    if (!built) return [];
    const source = readFileSync(
      join(root, built.replace(/^\.\/dist|js$/g, '').concat('ts')),
      'utf8',
    );
    const statements = [...source.matchAll(/^export (?:(type )?\{(.*?)\})?/gms)];
    const names = statements.flatMap(([, type = '', list]) => {
      if (list === undefined) throw new Error(`${built}: write each export as "export { … }".`);
      return (list.match(/\w[\w ]*/g) ?? []).map((name) => type + name.trim());
    });
    return [`pinhold${entry.slice(1)}`, ...indented(names.sort())];
  });
}

function commandLines(command: Command, above: string[] = []): string[] {
  const path = [...above, [command.name(), ...command.aliases()].join('|')];
  const operands = command.registeredArguments.map((operand) => {
    const name = operand.name() + (operand.variadic ? '...' : '');
    return operand.required ? `<${name}>` : `[${name}]`;
  });
  return [
    [...path, ...operands].join(' '),
    ...indented(command.options.map(({ flags }) => flags).sort()),
    ...command.commands.flatMap((below) => commandLines(below, path)),
  ];
}

interface Described {
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: { content: Record<string, { schema: Schema }> };
  responses: Record<string, { content?: Record<string, { schema: Schema }> }>;
}

interface OpenApi {
  paths: Record<string, Record<string, Described>>;
  components: { schemas: Record<string, Schema> };
}

/** Routes come from the app itself, so that one which the OpenAPI document leaves out is listed too. */
function http(host: Host): Record<string, string[]> {
  const closing = new AbortController();
  const parts = { host, http: {}, logger: pino(), closing: closing.signal } as AppParts;
  const served = createApp(parts).routes.filter(({ method }) => method !== 'ALL');
  closing.abort();
  const { paths, components } = openApiDocument(
    endpointsOf(host, parts.tokens, parts.http),
  ) as OpenApi;

  const routes = served
    .map(({ method, path }) => ({ method, path: path.replace(/:(\w+)/g, '{$1}') }))
    .sort((a, b) => (`${a.path} ${a.method}` < `${b.path} ${b.method}` ? -1 : 1))
    .flatMap(({ method, path }) => {
      const {
        parameters = [],
        requestBody,
        responses = {},
      } = paths[path]?.[method.toLowerCase()] ?? {};
      const [status, answer] = Object.entries(responses)[0] ?? [];
      const body = requestBody?.content['application/json']?.schema;
      const result = answer?.content?.['application/json']?.schema;
      const inputs = parameters
        .filter((parameter) => parameter.in !== 'path')
        .map(({ name, required, schema }) => `${name}${required ? '' : '?'}: ${typeOf(schema)}`);
      const heading = [method, path, status && `-> ${status}`, result && typeOf(result)];
      return [heading.filter(Boolean).join(' '), ...indented([...inputs, ...fieldsOf(body ?? {})])];
    });

  const shapes = Object.entries(components.schemas)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([name, schema]) => [`${name}: ${typeOf(schema)}`, ...indented(fieldsOf(schema))]);
  return { 'HTTP routes': routes, 'HTTP bodies': shapes };
}

function toolLines(tools: Pick<ToolSpec, 'name' | 'parameters'>[]): string[] {
  return tools
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap(({ name, parameters }) => [name, ...indented(fieldsOf(parameters))]);
}

async function mcpTools(host: Host): Promise<string[]> {
  const [near, far] = InMemoryTransport.createLinkedPair();
  const session = {
    host: async () => host,
    agent: 'outside',
    conversation: 'mcp',
    from: 'operator',
  };
  await mcpServer(session).connect(far);
  const client = new Client({ name: 'surface', version: '1' });
  await client.connect(near);
  const { tools } = await client.listTools().finally(() => client.close());
  return toolLines(tools.map(({ name, inputSchema }) => ({ name, parameters: inputSchema })));
}

function variables(): string[] {
  const names = ['host', 'src'].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
      .filter((path) => path.endsWith('.ts'))
      .flatMap(
        (path) => readFileSync(join(root, folder, path), 'utf8').match(/\bPINHOLD_[A-Z_]+/g) ?? [],
      ),
  );
  return [...new Set(names)].sort();
}

export async function surface(): Promise<string> {
  const agents = [
    { id: 'default', workspace: { root, shell: true } },
    { id: 'outside', outside: {} },
  ];
  const model = async (): Promise<never> => Promise.reject(new Error('No model is called'));
  const { host, runtime } = await openHost({ data: ':memory:', agents, model }, {});

  try {
    const program = buildProgram();
    for (const command of program.commands) await fillGroup(command);
    const { tools } = runtime.core.agent('default');
    const sections = {
      Exports: exported(),
      Machines: Object.keys(machines).sort(),
      "A host's members": Object.keys(host).sort(),
      "An agent's members": Object.keys(host.agent('default')).sort(),
      Commands: commandLines(program),
      ...http(host),
      'Tools that models call': toolLines(
        [...composition.hostTools, ...tools.values()].map(({ spec }) => spec),
      ),
      'MCP tools': await mcpTools(host),
      Settings: fieldsOf(jsonSchemaOf(configSchema)),
      'Environment variables': variables(),
    };
    const blocks = Object.entries(sections).map(
      ([title, lines]) => `# ${title}\n\n${lines.join('\n')}\n`,
    );
    return ['The public surface. `npm run surface` rewrites this file.\n', ...blocks].join('\n');
  } finally {
    await host.close();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  writeFileSync(SURFACE_FILE, await surface());
