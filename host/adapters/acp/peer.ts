/** One running agent, and the session that it has open. */

import {
  type ClientContext,
  client,
  type InitializeResponse,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { messageOf } from '../../kernel/errors.ts';
import { abortable } from '../../kernel/ports.ts';
import { type Run, RunnerUnusable } from '../runners/port.ts';
import type { AcpSettings } from './options.ts';
import { type Program, startProgram } from './program.ts';
import { CANCELLED, Updates } from './updates.ts';

const SIGNED_OUT = RequestError.authRequired().code;

export class Peer {
  readonly folder: string;
  readonly program: Program;
  readonly #settings: AcpSettings;
  readonly #agent: ClientContext;
  #about: InitializeResponse | undefined;
  #session: string | undefined;
  /** Set only during a prompt, so that the history which a loaded session replays is passed over. */
  #updates: Updates | undefined;

  constructor(settings: AcpSettings, folder: string) {
    this.#settings = settings;
    this.folder = folder;
    this.program = startProgram(settings, folder);

    const connection = client({ name: 'pinhold' })
      .onNotification('session/update', ({ params }) => {
        if (params.sessionId === this.#session) this.#updates?.take(params.update);
      })
      .onRequest(
        'session/request_permission',
        ({ params }) => this.#updates?.permit(params) ?? CANCELLED,
      )
      .connect(this.program.stream);
    this.#agent = connection.agent;
    this.program.failed.addEventListener('abort', () => connection.close());
  }

  /** Gives the agent's answer, or says in a person's words why there is none. */
  async #answer<T>(request: Promise<T>): Promise<T> {
    try {
      return await abortable(request, this.program.failed);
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

  async #initialize(): Promise<InitializeResponse> {
    const { acp, startSeconds } = this.#settings;
    const check = `Check that "${acp.join(' ')}" starts an ACP agent`;
    const giveUp = (): void =>
      void this.program.stop(new Error(`it did not answer within ${startSeconds} s`));
    const patience = setTimeout(giveUp, startSeconds * SECOND_MS);
    try {
      const about = await this.#answer(
        this.#agent.request('initialize', {
          protocolVersion: PROTOCOL_VERSION,
          clientCapabilities: {},
        }),
      );
      if (about.protocolVersion === PROTOCOL_VERSION) return about;
      throw new RunnerUnusable(
        `it speaks version ${about.protocolVersion} of ACP, and the host speaks ${PROTOCOL_VERSION}`,
      );
    } catch (error) {
      if (error instanceof RunnerUnusable) throw error;
      throw new RunnerUnusable(`${messageOf(error).replace(/\.$/, '')}. ${check}`);
    } finally {
      clearTimeout(patience);
    }
  }

  has(sessionId: string): boolean {
    return sessionId === this.#session;
  }

  /** Gives whether the agent could bring that session back, with its history. */
  async resume(sessionId: string): Promise<boolean> {
    this.#about ??= await this.#initialize();

    const { loadSession, sessionCapabilities } = this.#about.agentCapabilities ?? {};
    if (!loadSession && !sessionCapabilities?.resume) return false;
    const params = { sessionId, cwd: this.folder, mcpServers: [] };
    try {
      await this.#answer(
        sessionCapabilities?.resume
          ? this.#agent.request('session/resume', params)
          : this.#agent.request('session/load', params),
      );
    } catch (error) {
      if (error instanceof RunnerUnusable || this.program.failed.aborted) throw error;
      return false;
    }
    this.#session = sessionId;
    return true;
  }

  async newSession(): Promise<string> {
    this.#about ??= await this.#initialize();
    const { sessionId } = await this.#answer(
      this.#agent.request('session/new', { cwd: this.folder, mcpServers: [] }),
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

      const { stopReason } = await this.#answer(answering);
      // The library may hand over the answer before the updates that came with it.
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
