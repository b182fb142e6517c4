/** The AI SDK's provider interface, named through `ai` so that no second package is depended on. */

import type { LanguageModel } from 'ai';

export type SdkModel = Exclude<LanguageModel, string>;
export type CurrentModel = Extract<LanguageModel, { specificationVersion: 'v3' }>;
export type CallOptions = Parameters<CurrentModel['doGenerate']>[0];
export type PromptMessage = CallOptions['prompt'][number];

type Generated = Awaited<ReturnType<CurrentModel['doGenerate']>>;
type OlderGenerated = Awaited<ReturnType<Exclude<SdkModel, CurrentModel>['doGenerate']>>;
type Streamed = Awaited<ReturnType<CurrentModel['doStream']>>;

export type Content = Generated['content'][number];
export type Metadata = NonNullable<Generated['providerMetadata']>;
export type StreamPart = Streamed['stream'] extends ReadableStream<infer Part> ? Part : never;

/** One finished call. Models of the SDK's previous version differ in `finishReason` and `usage`. */
export interface Step {
  content: Content[];
  finishReason: Generated['finishReason'] | OlderGenerated['finishReason'];
  usage: Generated['usage'] | OlderGenerated['usage'];
  /** Of the requests before the last, where the provider paused its reply. */
  earlierUsage?: Step['usage'][];
  providerMetadata?: Metadata | undefined;
  isRefusal?: boolean;
}
