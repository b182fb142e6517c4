import { jsonChunks } from '../../host/kernel/json-chunks.ts';
import { pacer } from '../../host/kernel/slices.ts';

/** A long answer is streamed, so that it does not keep the event loop while it is written. */
export function jsonBody(value: unknown): string | ReadableStream<Uint8Array> {
  const chunks = jsonChunks(value);
  const [first, second] = [chunks.next().value ?? '', chunks.next().value];
  if (second === undefined) return first;

  const pace = pacer();
  return new ReadableStream({
    start: (controller) => controller.enqueue(Buffer.from(first + second)),
    async pull(controller) {
      await pace();
      const next = chunks.next();
      if (next.done) controller.close();
      else controller.enqueue(Buffer.from(next.value));
    },
  });
}
