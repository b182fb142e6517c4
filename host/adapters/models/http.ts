/** The `fetch` beneath the providers that Pinhold sets up itself. */

interface Dispatcher {
  dispatch(options: object, handler: unknown): boolean;
}

/** Where Node keeps the dispatcher of `fetch`, which may be a proxy that the operator has set. */
const GLOBAL_DISPATCHER = Symbol.for('undici.globalDispatcher.1');

/**
 * llama-server offers to keep a connection and then drops it after a stream, failing the next call.
 * Without TLS a new one costs next to nothing, so none is kept.
 */
const connectionFor = ({ origin }: { origin?: unknown }): object =>
  String(origin).startsWith('http:') ? { reset: true } : {};

const withoutTimeouts: Dispatcher = {
  dispatch: (options, handler) =>
    (Reflect.get(globalThis, GLOBAL_DISPATCHER) as Dispatcher).dispatch(
      { ...options, ...connectionFor(options), headersTimeout: 0, bodyTimeout: 0 },
      handler,
    ),
};

/** Node gives up on a server after 300 s. Here only the turn's limits say how long a model may take. */
export const patientFetch: typeof fetch = (input, init) =>
  fetch(input, { ...init, dispatcher: withoutTimeouts } as RequestInit);

export function isJson(response: Response): boolean {
  return /\bjson\b/i.test(response.headers.get('content-type') ?? '');
}

/**
 * A `fetch` for one model call. When a server answers a streaming request with plain JSON, the
 * adapter asks again without streaming, and is given that same answer: it is paid for only once.
 */
export function fetchOnce(send: typeof fetch): typeof fetch {
  let answer: Response | undefined;
  return async (input, init) => {
    if (answer) return answer;

    const response = await send(input, init);
    if (!response.ok || !isJson(response)) return response;
    answer = new Response(await response.arrayBuffer(), response);
    return answer.clone();
  };
}

/** The same response, with each line of its body replaced as it arrives. */
export function rewriteLines(response: Response, rewrite: (line: string) => string): Response {
  let partial = '';
  const lines = new TransformStream<string, string>({
    transform(text, output) {
      const whole = (partial + text).split('\n');
      partial = whole.pop() ?? '';
      output.enqueue(whole.map(rewrite).join(''));
    },
    flush: (output) => output.enqueue(`${rewrite(partial)}\n`),
  });
  const body = response.body?.pipeThrough(new TextDecoderStream()).pipeThrough(lines);
  return new Response(body?.pipeThrough(new TextEncoderStream()), response);
}
