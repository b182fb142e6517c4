/** What a provider wants back with its own reply: reasoning, and signatures over it. */

import { z } from 'zod';
import type { Json } from '../../../actors/kernel/json.ts';
import { exchangeOf, exchangeSchema } from './provider-tools.ts';
import type { Content, Metadata, SdkModel } from './sdk-types.ts';

/** Named here, since a declaration cannot name the SDK's own type from outside its package. */
interface Signed extends Metadata {}

const metadataSchema = z.custom<Signed>((value) => typeof value === 'object' && value !== null);

const keptSchema = z.object({
  model: z.string(),
  /** `after` counts the parts that came before it: the reply's text, as one, and its calls. */
  reasoning: z.array(
    z.object({ text: z.string(), metadata: metadataSchema.optional(), after: z.int().optional() }),
  ),
  text: metadataSchema.optional(),
  calls: z.array(z.object({ id: z.string(), metadata: metadataSchema })),
  exchange: exchangeSchema.optional(),
});

type Kept = z.output<typeof keptSchema>;

function nameOf({ provider, modelId }: SdkModel): string {
  return `${provider}:${modelId}`;
}

/** The compatible provider files Gemini's signature under its own name, and seeks it under `google`. */
function withGoogleSignature(metadata: Metadata): Metadata {
  const signed = Object.values(metadata).find((fields) => fields?.thoughtSignature);
  return signed ? { google: signed, ...metadata } : metadata;
}

export function keep(model: SdkModel, content: readonly Content[]): Json | undefined {
  const kept: Kept = { model: nameOf(model), reasoning: [], calls: [] };
  let hasText = false;
  let calls = 0;
  for (const part of content) {
    const metadata = part.providerMetadata;
    const after = calls + Number(hasText) || undefined;
    hasText ||= part.type === 'text' && part.text.trim() !== '';
    if (part.type === 'tool-call' && !part.providerExecuted) calls++;

    if (part.type === 'reasoning') kept.reasoning.push({ text: part.text, metadata, after });
    if (part.type === 'text') kept.text ??= metadata;
    if (part.type === 'tool-call' && metadata)
      kept.calls.push({ id: part.toolCallId, metadata: withGoogleSignature(metadata) });
  }

  const exchange = exchangeOf(content);
  if (exchange) Object.assign(kept, { exchange, reasoning: [] });

  const isEmpty = kept.reasoning.length + kept.calls.length === 0 && !kept.text && !exchange;
  return isEmpty ? undefined : JSON.parse(JSON.stringify(kept));
}

/** A signature holds only for the model that made it, and an agent's model can be changed. */
export function keptFor(model: SdkModel, providerData: Json | undefined): Kept | undefined {
  const { data } = keptSchema.safeParse(providerData);
  return data?.model === nameOf(model) ? data : undefined;
}
