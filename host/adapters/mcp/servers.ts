/**
 * Opens an agent's MCP servers. Each server's tool list is kept in the data folder or the
 * cluster's record, so that an agent keeps its tools, and its cards their checks, while a server is
 * down or the host is stopped.
 */

import { isSpecType, type Tool as Listed } from '@modelcontextprotocol/client';
import type { Logger } from 'pino';
import { backoffMs, LIMITS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import { messageOf, PinholdError } from '../../kernel/errors.ts';
import type { Values } from '../../kernel/values.ts';
import type { Tool } from '../tools/port.ts';
import { Connection } from './connection.ts';
import type { ServerOptions } from './options.ts';
import { effectOf, toolFor } from './tools.ts';

export interface ServerSurroundings {
  agent: string;
  /** Where tool lists are kept, each under its path in the data folder. */
  values?: Values;
  logger: Logger | undefined;
  /** Set where the host runs nothing, so no server is started until one is called. */
  isStopped: boolean;
  onChange(): void;
}

function recall(values: Values | undefined, name: string): Listed[] {
  try {
    return JSON.parse(values?.get(name) ?? '[]').filter(isSpecType.Tool);
  } catch {
    return [];
  }
}

export class McpServer {
  readonly name: string;
  readonly #options: ServerOptions;
  readonly #around: ServerSurroundings;
  readonly #file: string;
  readonly #connection: Connection;
  #listed: Listed[];
  #saved: Promise<void> = Promise.resolve();
  #retry: NodeJS.Timeout | undefined;
  #isClosed: boolean = false;

  /** As it last listed them. */
  tools: readonly Tool[];

  constructor(name: string, options: ServerOptions, around: ServerSurroundings) {
    this.name = name;
    this.#options = options;
    this.#around = around;
    this.#file = `mcp/${around.agent}.${name}.json`;
    this.#connection = new Connection(name, options, (listed) => this.#take(listed));
    this.#listed = recall(around.values, this.#file);
    this.tools = this.#offered();
  }

  /** Why it could not be reached, until it is. */
  get problem(): string | undefined {
    return this.#connection.problem;
  }

  /** A name that the server lacks may be a misspelling, or the old name, of any of its writes. */
  #guarded(names: string[]): string[] {
    if (names.every((name) => this.#listed.some((tool) => tool.name === name))) return names;
    const writes = this.#listed.filter((tool) => effectOf(tool, this.#options) === 'write');
    return [...names, ...writes.map(({ name }) => name)];
  }

  #offered(): Tool[] {
    const { needsApproval, needsReview } = this.#options;
    const options = {
      ...this.#options,
      needsApproval: this.#guarded(needsApproval),
      needsReview: this.#guarded(needsReview),
    };
    return this.#listed
      .filter(({ name }) => options.tools?.includes(name) ?? true)
      .map((listed) =>
        toolFor(this.name, listed, options, (args, context) =>
          this.#connection.call(() => this.#asItIsNow(listed), args, context),
        ),
      );
  }

  #asItIsNow(offered: Listed): Listed {
    const now = this.#listed.find(({ name }) => name === offered.name);
    if (now && effectOf(now, this.#options) === effectOf(offered, this.#options)) return now;
    throw new PinholdError(
      'not_run',
      `The MCP server "${this.name}" has removed or changed "${offered.name}". Look at your tools again.`,
    );
  }

  /** Sorted, since some servers list in a new order each time, and a model's tools must not move. */
  #take(given: Listed[]): void {
    const listed = given.toSorted((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
    const text = JSON.stringify(listed);
    if (text === JSON.stringify(this.#listed)) return;
    this.#listed = listed;
    this.tools = this.#offered();
    this.#around.onChange();

    this.#saved = this.#saved
      .then(() => this.#around.values?.update(this.#file, () => text))
      .catch((error) => this.#warn(`Its tool list was not saved: ${messageOf(error)}`));
  }

  #warn(problem: string): void {
    this.#around.logger?.warn({ agent: this.#around.agent, server: this.name, problem }, 'mcp');
  }

  /** Connects, unless it is connected. A failure is left in `problem`. */
  async reach(): Promise<void> {
    await this.#connection.reach();
  }

  /** Keeps trying one that is down, since no call can bring up a server whose tools are unknown. */
  async start(tries = 1): Promise<void> {
    await this.reach();
    await this.#saved;
    if (tries > 1 && this.misnamed) this.#warn(this.misnamed);
    if (this.problem === undefined || this.#isClosed) return;
    this.#warn(this.problem);
    const delay = backoffMs(tries, SECOND_MS, LIMITS.retryDelayMs);
    this.#retry = setTimeout(() => void this.start(tries + 1), delay).unref();
  }

  get misnamed(): string | undefined {
    if (this.problem !== undefined) return undefined;
    const names = this.#listed.map(({ name }) => name);
    for (const field of ['tools', 'readOnly', 'needsApproval', 'needsReview'] as const) {
      const unknown = this.#options[field]?.find((name) => !names.includes(name));
      if (unknown === undefined) continue;
      return `mcp.${this.name}.${field}: the server has no tool "${unknown}". It has: ${names.join(', ')}.`;
    }
    return undefined;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#retry);
    await this.#connection.close();
    await this.#saved;
  }
}

/** `onChange` is also called while they start, before this has resolved. */
export async function openServers(
  options: Record<string, ServerOptions>,
  around: ServerSurroundings,
): Promise<McpServer[]> {
  const servers = Object.entries(options).map(([name, own]) => new McpServer(name, own, around));
  if (around.isStopped) return servers;

  await Promise.all(servers.map((server) => server.start()));
  const misnamed = servers.find((server) => server.misnamed)?.misnamed;
  if (!misnamed) return servers;

  await Promise.all(servers.map((server) => server.close()));
  throw new PinholdError('bad_config', `Agent "${around.agent}": ${misnamed}`);
}
