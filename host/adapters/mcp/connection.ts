/** One MCP server, reached when it is needed and again after it has died or hung. */

import { createRequire } from 'node:module';
import {
  type CallToolResult,
  Client,
  type Tool as Listed,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Transport,
} from '@modelcontextprotocol/client';
import { DAY_MS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { messageOf, PinholdError } from '../../kernel/errors.ts';
import { abortable } from '../../kernel/ports.ts';
import { type ToolContext, UnknownResult } from '../tools/port.ts';
import { commandEnvironment } from '../workspace/environment.ts';
import type { ServerOptions } from './options.ts';
import { callAsTask } from './tasks.ts';
import { httpTransport, stdioTransport } from './transports.ts';

const STDERR_CHARACTERS = 4_000;
/** After a call has been given up on, the server gets this long to show that it is alive. */
const PROBE_MS = 5 * SECOND_MS;
/** Shorter values, such as "1" or "debug", would blank out ordinary words. */
const SHORTEST_SECRET = 8;

const { version } = createRequire(import.meta.url)('pinhold/package.json') as { version: string };

function causesOf(error: unknown, depth = 4): Error[] {
  return error instanceof Error && depth > 0 ? [error, ...causesOf(error.cause, depth - 1)] : [];
}

/** Whether the request is known not to have been acted on. */
function wasTurnedAway(error: unknown): boolean {
  if (error instanceof UnknownResult) return false;
  if (error instanceof SdkHttpError) return error.status < 500 && error.status !== 408;
  return causesOf(error).some(
    (cause) => 'code' in cause && /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN)$/.test(String(cause.code)),
  );
}

/** Says whose fault it is, where the way that the server failed tells. */
function diagnosis(error: unknown): [did: string, fix: string] | undefined {
  const isStatus = error instanceof SdkHttpError;
  if (isStatus && [401, 403].includes(error.status))
    return [`refused its credentials with HTTP ${error.status}`, 'Check its headers.'];
  if (isStatus && (error.status >= 500 || error.status === 429))
    return [`failed with HTTP ${error.status}`, 'The fault is on its side.'];
  if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout)
    return ['did not answer in time', 'Check that it is running.'];
  return undefined;
}

export class Connection {
  readonly #name: string;
  readonly #options: ServerOptions;
  readonly #onTools: (tools: Listed[]) => void;
  readonly #closing: AbortController = new AbortController();
  readonly #endings: Set<Promise<void>> = new Set();
  #client: Client | undefined;
  /** The connecting or probing that calls wait for. */
  #pending: Promise<unknown> | undefined;
  #stderr: string = '';

  problem: string | undefined;

  constructor(name: string, options: ServerOptions, onTools: (tools: Listed[]) => void) {
    this.#name = name;
    this.#options = options;
    this.#onTools = onTools;
  }

  /** A server may echo its credentials as it fails, and models read the explanation. */
  #redacted(text: string): string {
    const { env = {}, headers = {} } = this.#options;
    const secrets = [...Object.values(env), ...Object.values(headers)]
      .flatMap((value) => [value, value.replace(/^\w+ /, '')])
      .filter(({ length }) => length >= SHORTEST_SECRET);
    return secrets.reduce((rest, secret) => rest.replaceAll(secret, '[redacted]'), text);
  }

  #explain(error: unknown): string {
    const cause = this.#redacted(causesOf(error).map(messageOf).join(': ') || messageOf(error));
    const lines = this.#redacted(this.#stderr).trim().split('\n');
    const said = lines.findLast((line) => /error\b.*:/i.test(line)) ?? lines.at(-1);
    return headline(cause, 400) + (said ? `; it printed: ${headline(said, 400)}` : '');
  }

  #transport(): Transport {
    const { command = '', args, env = {}, cwd, url, headers } = this.#options;
    if (url) return httpTransport(url, headers);

    const transport = stdioTransport({
      command,
      args,
      cwd,
      env: commandEnvironment(env),
      stderr: 'pipe',
    });
    this.#stderr = '';
    transport.stderr?.on('data', (chunk) => {
      this.#stderr = (this.#stderr + chunk).slice(-STDERR_CHARACTERS);
    });
    return transport;
  }

  async #list(client: Client, timeout: number): Promise<void> {
    const options = { timeout, signal: this.#closing.signal, cacheMode: 'bypass' } as const;
    const offersTools = client.getServerCapabilities()?.tools !== undefined;
    this.#onTools(offersTools ? (await client.listTools(undefined, options)).tools : []);
  }

  async #open(mode: 'legacy' | 'auto'): Promise<Client> {
    const timeout = this.#options.startSeconds * SECOND_MS;
    const { signal } = this.#closing;
    signal.throwIfAborted();

    const onChanged = (): void => void this.#list(client, timeout).catch(() => {});
    const client = new Client(
      { name: 'pinhold', version },
      { versionNegotiation: { mode }, listChanged: { tools: { autoRefresh: false, onChanged } } },
    );
    client.onclose = () => this.#forget(client);
    const transport = this.#transport();
    // The SDK closes it unawaited after a failed handshake, and a second close returns at once.
    const close = transport.close.bind(transport);
    transport.close = () => this.#track(close());

    try {
      await client.connect(transport, { timeout, signal });
      await this.#list(client, timeout);
      return client;
    } catch (error) {
      void transport.close();
      throw error;
    }
  }

  /** Most servers take the older handshake, and probing for the newer starts a process twice. */
  async #connect(): Promise<void> {
    try {
      this.#client = await this.#open('legacy').catch((error: unknown) => {
        const wasRefused =
          error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400);
        if (wasRefused) return this.#open('auto');
        throw error;
      });
      this.problem = undefined;
    } catch (error) {
      const { url } = this.#options;
      const [did, fix] = (url ? diagnosis(error) : undefined) ?? [
        'cannot be reached',
        `Check its ${url ? 'url and headers' : 'command, args and env'}.`,
      ];
      this.problem = `The MCP server "${this.#name}" ${did} (${this.#explain(error)}). ${fix}`;
    }
  }

  #track(work: Promise<void>): Promise<void> {
    const ending = work.catch(() => {}).finally(() => this.#endings.delete(ending));
    this.#endings.add(ending);
    return ending;
  }

  #forget(client: Client): void {
    if (this.#client === client) this.#client = undefined;
  }

  #drop(client: Client): void {
    this.#forget(client);
    void this.#track(client.close());
  }

  #hold(work: Promise<unknown>): void {
    this.#pending = work.finally(() => {
      this.#pending = undefined;
    });
  }

  /** One slow call must not end the others, so the server is dropped only if it answers nothing. */
  #probe(client: Client): void {
    if (this.#pending || this.#client !== client) return;
    this.#hold(this.#list(client, PROBE_MS).catch(() => this.#drop(client)));
  }

  async reach(): Promise<Client | undefined> {
    const wasConnecting = this.#pending !== undefined && !this.#client;
    await this.#pending;
    if (!this.#client && !this.#pending && !wasConnecting) this.#hold(this.#connect());
    await this.#pending;
    return this.#client;
  }

  /** `definition` is asked once the server is reached, since its tools may have changed by then. */
  async call(
    definition: () => Listed,
    args: Record<string, unknown>,
    context: Pick<ToolContext, 'signal' | 'whenHeld'>,
    mayRepeat = true,
  ): Promise<CallToolResult> {
    const { signal, whenHeld } = context;
    // Starting a server can take longer than a lease lasts.
    const reached = this.reach().then(async (client) => {
      await whenHeld?.();
      return client;
    });
    const client = await abortable(reached, signal).catch(() => undefined);
    if (!client) {
      const silent = `The MCP server "${this.#name}" did not answer in time.`;
      throw new PinholdError('not_run', this.problem ?? silent);
    }

    // A result that misfits its schema is still the result of a call that took effect.
    const { outputSchema: _, ...toolDefinition } = definition();
    try {
      const request = { name: toolDefinition.name, arguments: args };
      const options = { signal, timeout: DAY_MS };
      return await (toolDefinition.execution?.taskSupport === 'required'
        ? callAsTask(client, request, options)
        : client.callTool(request, { ...options, toolDefinition }));
    } catch (error) {
      if (error instanceof ProtocolError) {
        const said = [error.message, JSON.stringify(error.data)].filter(Boolean).join('\n');
        throw new Error(this.#redacted(said));
      }

      const [did = 'gave no result'] = (error instanceof SdkHttpError && diagnosis(error)) || [];
      const problem = `The MCP server "${this.#name}" ${did} (${this.#explain(error)})`;
      if (!wasTurnedAway(error)) {
        this.#probe(client);
        throw new UnknownResult(problem);
      }

      // A server that has restarted turns away the session that it had before.
      const isStale = error instanceof SdkHttpError && [400, 404].includes(error.status);
      if (!isStale || !mayRepeat) throw new PinholdError('not_run', `${problem}.`);
      this.#drop(client);
      return this.call(definition, args, context, false);
    }
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#pending;
    if (this.#client) this.#drop(this.#client);
    await Promise.all(this.#endings);
  }
}
