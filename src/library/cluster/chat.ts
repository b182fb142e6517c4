/** `useChat`, on a cluster. The agent's owner writes the response, and on a handover the next goes on. */

import type { Call } from '../../../host/adapters/peers/calls.ts';
import type { Services } from '../../../host/control/cluster/cluster.ts';
import { invalidInput } from '../../../host/kernel/check-input.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { deferred } from '../../../host/kernel/ports.ts';
import type { AgentRef } from '../host/agent-ref.ts';
import { type Chat, type ChatOptions, TAKE_UP, type TakingUp } from '../host/chat.ts';
import { BROKEN_OFF, brokenOff, Handover, type Place } from '../host/chat-stream.ts';
import { errorResponse } from '../host/error-response.ts';
import type { HostCluster, Served } from './shard.ts';

type Options = Omit<ChatOptions, 'signal'>;

type Request = { agent: string } & (
  | { body: unknown; options: Options }
  | { resumes: string; options: Options }
  | { place: Place }
);

type Item = Uint8Array | { status: number; headers: [string, string][]; hasBody: boolean };

/** Gives the place that the response has reached, if it is to go on elsewhere. */
async function respondHere(
  { host }: Served,
  request: Request,
  call: Call,
): Promise<Place | undefined> {
  const [handover, writing] = [new Handover(), new AbortController()];
  call.signal.addEventListener('abort', () => writing.abort(handover));
  const { signal } = writing;
  const agent = host.agent(request.agent) as AgentRef & TakingUp;

  let response: Response;
  if ('place' in request) response = agent[TAKE_UP](request.place, signal);
  else if ('body' in request)
    response = await agent.chat(request.body, { ...request.options, signal });
  else response = await agent.resumeChat(request.resumes, { ...request.options, signal });

  call.emit({ status: response.status, headers: [...response.headers], hasBody: !!response.body });
  for await (const frame of response.body ?? []) call.emit(frame);
  return handover.place;
}

export const chatServices: Services<Served> = {
  chat: respondHere,
  chatMessages: (
    { host },
    { agent, id, options }: { agent: string; id: string; options: Options },
  ) => host.agent(agent).chatMessages(id, options),
};

export function clusterChat(cluster: HostCluster, agent: string, closing: AbortSignal): Chat {
  const shard = cluster.shardOf(agent);

  function respond(first: Request, given: AbortSignal | undefined): Promise<Response> {
    if (given !== undefined && !(given instanceof AbortSignal)) {
      const { code, message } = invalidInput('signal: must be an AbortSignal.');
      return Promise.resolve(errorResponse(code, message));
    }
    const response = deferred<Response>();
    const reading = new AbortController();
    const stop = (): void => reading.abort();
    let body: ReadableStreamDefaultController<Uint8Array> | undefined;
    let [hasBegun, hasWritten] = [false, false];

    function onItem(item: Item): void {
      if (item instanceof Uint8Array) {
        hasWritten = true;
        body?.enqueue(item);
      } else if (!hasBegun) {
        hasBegun = true;
        const stream = new ReadableStream<Uint8Array>({
          start(controller) {
            body = controller;
          },
          cancel() {
            body = undefined;
            stop();
          },
        });
        response.resolve(new Response(item.hasBody ? stream : null, item));
        if (given?.aborted || closing.aborted) stop();
      }
    }

    async function relay(): Promise<void> {
      // What has been written cannot be taken back, so after a crash the client must resume.
      const options = { signal: reading.signal, onItem, mayRepeat: () => !hasWritten };
      for (let request: Request | undefined = first; request; ) {
        hasWritten = false;
        const place = (await cluster.call(shard, 'chat', request, options)) as Place | undefined;
        request = place && { agent, place };
      }
    }

    // As on one host, a message is stored even if its sender has stopped waiting.
    const stopOnceBegun = (): void => void (hasBegun && stop());
    for (const cause of [given, closing]) cause?.addEventListener('abort', stopOnceBegun);
    void relay()
      .catch((error: unknown) => {
        if (hasBegun) body?.enqueue(brokenOff(BROKEN_OFF));
        else if (error instanceof PinholdError)
          response.resolve(errorResponse(error.code, error.message));
        else response.reject(error);
      })
      .then(() => {
        body?.close();
        for (const cause of [given, closing]) cause?.removeEventListener('abort', stopOnceBegun);
      });
    return response.promise;
  }

  return {
    chat(body, given) {
      const { signal, ...options } = given ?? {};
      return respond({ agent, body, options }, signal);
    },
    resumeChat(resumes, given) {
      const { signal, ...options } = given ?? {};
      return respond({ agent, resumes, options }, signal);
    },
    chatMessages: (id, options) => cluster.call(shard, 'chatMessages', { agent, id, options }),
  };
}
