/** One running agent, and the session that it has open. */

import {
  type AnyMessage,
  type ClientContext,
  client,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { describeIssues } from '../../../actors/kernel/refusal.ts';
import { messageOf } from '../../kernel/errors.ts';
import { abortable } from '../../kernel/ports.ts';
import { type Run, RunnerUnusable } from '../runners/port.ts';
import type { AcpSettings } from './options.ts';
import { type Program, startProgram } from './program.ts';
import { CANCELLED, notificationSchema, Updates } from './updates.ts';

const SIGNED_OUT = RequestError.authRequired().code;

// The library checks what an agent asks, but not what it answers.
const aboutSchema = z.object({
  protocolVersion: z.number(),
  agentCapabilities: z
    .object({
      loadSession: z.boolean().nullish(),
      sessionCapabilities: z.object({ resume: z.unknown().optional() }).nullish(),
    })
    .catch({}),
  authMethods: z.array(z.object({ name: z.string(), description: z.string().nullish() })).catch([]),
});
const sessionSchema = z.object({ sessionId: z.string().min(1) });
const endSchema = z.object({ stopReason: z.string().optional() });

type About = z.output<typeof aboutSchema>;

export class Peer {
  readonly folder: string;
  readonly program: Program;
  readonly #settings: AcpSettings;
  readonly #agent: ClientContext;
  #about: About | undefined;
  #session: string | undefined;
  /** Set only during a prompt, so that the history which a loaded session replays is passed over. */
  #updates: Updates | undefined;

  constructor(settings: AcpSettings, folder: string) {
    this.#settings = settings;
    this.folder = folder;
    this.program = startProgram(settings, folder);

    // Updates go round the library, which prints an error for each of a kind that it does not know.
    const readable = this.program.stream.readable.pipeThrough(
      new TransformStream<AnyMessage, AnyMessage>({
        transform: (message, rest) => {
          const params = notificationSchema.safeParse(message).data?.params;
          if (!params) rest.enqueue(message);
          else if (params.sessionId === this.#session) this.#updates?.take(params.update);
        },
      }),
    );
    const connection = client({ name: 'pinhold' })
      .onRequest(
        'session/request_permission',
        ({ params }) => this.#updates?.permit(params) ?? CANCELLED,
      )
      .connect({ ...this.program.stream, readable });
    this.#agent = connection.agent;
    this.program.failed.addEventListener('abort', () => connection.close());
  }

  /** Gives the agent's answer, or says in a person's words why there is none. */
  async #answer<T>(request: Promise<unknown>, schema: z.ZodType<T>): Promise<T> {
    try {
      const answer = schema.safeParse(await abortable(request, this.program.failed));
      if (answer.success) return answer.data;
      throw new Error(`its answer is not valid ACP: ${describeIssues(answer.error.issues)}`);
    } catch (error) {
      this.program.failed.throwIfAborted();
      if (!(error instanceof RequestError)) throw error;
      if (error.code !== SIGNED_OUT) {
        const details = error.data === undefined ? '' : ` ${JSON.stringify(error.data)}`;
        throw new Error(`it answered with an error: ${error.message}${details}`);
      }
      const ways = (this.#about?.authMethods ?? []).map(
        ({ name, description }) => description ?? name,
      );
      throw new RunnerUnusable(
        `it is not signed in. Sign in with its own command${ways.length > 0 ? `: ${ways.join('; or ')}` : ''}`,
      );
    }
  }

  /** For the requests that come before any prompt, which take no model's time. */
  async #promptly<T>(request: Promise<unknown>, schema: z.ZodType<T>): Promise<T> {
    const { startSeconds } = this.#settings;
    const giveUp = (): void =>
      void this.program.stop(new Error(`it did not answer within ${startSeconds} s`));
    const patience = setTimeout(giveUp, startSeconds * SECOND_MS);
    return this.#answer(request, schema).finally(() => clearTimeout(patience));
  }

  async #initialize(): Promise<About> {
    const hello = { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} };
    try {
      const about = await this.#promptly(this.#agent.request('initialize', hello), aboutSchema);
      if (about.protocolVersion === PROTOCOL_VERSION) return about;
      throw new RunnerUnusable(
        `it speaks version ${about.protocolVersion} of ACP, and the host speaks ${PROTOCOL_VERSION}`,
      );
    } catch (error) {
      if (error instanceof RunnerUnusable) throw error;
      const check = `Check that "${this.#settings.acp.join(' ')}" starts an ACP agent`;
      throw new RunnerUnusable(`${messageOf(error).replace(/\.$/, '')}. ${check}`);
    }
  }

  has(sessionId: string): boolean {
    return sessionId === this.#session;
  }

  /** Gives whether the agent could bring that session back, with its history. */
  async resume(sessionId: string): Promise<boolean> {
    this.#about ??= await this.#initialize();

    const { loadSession, sessionCapabilities } = this.#about.agentCapabilities;
    if (!loadSession && !sessionCapabilities?.resume) return false;
    const params = { sessionId, cwd: this.folder, mcpServers: [] };
    try {
      await this.#promptly(
        sessionCapabilities?.resume
          ? this.#agent.request('session/resume', params)
          : this.#agent.request('session/load', params),
        z.unknown(),
      );
    } catch (error) {
      if (error instanceof RunnerUnusable) throw error;
      return false;
    }
    this.#session = sessionId;
    return true;
  }

  async newSession(): Promise<string> {
    this.#about ??= await this.#initialize();
    const { sessionId } = await this.#promptly(
      this.#agent.request('session/new', { cwd: this.folder, mcpServers: [] }),
      sessionSchema,
    );
    this.#session = sessionId;
    return sessionId;
  }

  async prompt(run: Run, sessionId: string, text: string): Promise<string> {
    const updates = new Updates(run, this.#settings.allow, (reason) => this.program.stop(reason));
    const cancel = (): void =>
      void this.#agent.notify('session/cancel', { sessionId }).catch(() => {});
    this.#updates = updates;
    run.heard();
    try {
      const answering = this.#agent.request('session/prompt', {
        sessionId,
        prompt: [{ type: 'text', text }],
      });
      if (run.steered.aborted) cancel();
      run.steered.addEventListener('abort', cancel);

      const { stopReason } = await this.#answer(answering, endSchema);
      // Updates may follow the answer in the same chunk.
      await new Promise(setImmediate);
      this.program.failed.throwIfAborted();
      if (stopReason === 'refusal') throw new Error('its model refused the request');
      return updates.answer;
    } finally {
      run.steered.removeEventListener('abort', cancel);
      this.#updates = undefined;
    }
  }
}
