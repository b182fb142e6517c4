/**
 * OpenTelemetry spans, named after the GenAI conventions. They cost next to nothing until the
 * process registers a tracer provider. Prompts, replies and arguments are left out unless asked for.
 */

import {
  type Attributes,
  context,
  propagation,
  ROOT_CONTEXT,
  type Span,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import type { ToolOutcome } from '../../../actors/core/protocols/call.ts';
import type { ModelRequest } from '../../../actors/core/protocols/model.ts';
import { extended } from '../../../actors/kernel/extended.ts';
import type { Json } from '../../../actors/kernel/json.ts';
import type { HostEvent } from '../../record/tables.ts';
import { withoutBytes } from '../models/attachments.ts';
import {
  callModel,
  type ModelCallOptions,
  type ModelFunction,
  type ModelOutcome,
} from '../models/port.ts';

/** Trace headers, as they travel from a host to a worker. */
export type Carrier = Record<string, string>;

export interface Subject {
  agent: string;
  /** The turn, job or tool call. */
  actor: string;
  commitment?: string;
}

const tracer = trace.getTracer('pinhold');

function start(
  name: string,
  { agent, actor, commitment }: Subject,
  attributes: Attributes,
  parent?: Carrier,
): Span {
  const about = {
    'gen_ai.agent.id': agent,
    'pinhold.actor': actor,
    'pinhold.commitment': commitment,
  };
  // Effects start from whichever input closed their batch, so the ambient context is not theirs.
  const within = parent ? propagation.extract(ROOT_CONTEXT, parent) : ROOT_CONTEXT;
  return tracer.startSpan(name, { attributes: extended(about, attributes) }, within);
}

function fail(span: Span, kind: string): void {
  span.setAttribute('error.type', kind).setStatus({ code: SpanStatusCode.ERROR });
}

async function within<T>(
  span: Span,
  work: () => Promise<T>,
  describe: (result: T) => void,
): Promise<T> {
  try {
    const result = await context.with(trace.setSpan(ROOT_CONTEXT, span), work);
    if (span.isRecording()) describe(result);
    return result;
  } catch (error) {
    fail(span, 'aborted');
    throw error;
  } finally {
    span.end();
  }
}

export interface TraceOptions {
  content?: boolean;
  parent?: Carrier;
}

/** The conventions' names for providers, by how the AI SDK's begin. The rest are named alike in both. */
const PROVIDER_NAMES: [prefix: string, name: string][] = [
  ['google.vertex', 'gcp.vertex_ai'],
  ['vertex', 'gcp.vertex_ai'],
  ['google', 'gcp.gemini'],
  ['amazon-bedrock', 'aws.bedrock'],
  ['bedrock', 'aws.bedrock'],
  ['azure', 'azure.ai.openai'],
  ['mistral', 'mistral_ai'],
  ['xai', 'x_ai'],
  ['compatible', 'openai-compatible'],
];

function providerName(given: string): string | undefined {
  const known = PROVIDER_NAMES.find(([prefix]) => `${given}.`.startsWith(`${prefix}.`));
  return known?.[1] ?? String(given).split('.')[0];
}

export function tracedModelCall(
  subject: Subject,
  model: ModelFunction,
  request: ModelRequest,
  { content, parent, ...options }: TraceOptions & ModelCallOptions & { callId: string },
): Promise<ModelOutcome> {
  const span = start(
    `chat ${request.role}`,
    subject,
    {
      'gen_ai.operation.name': 'chat',
      'gen_ai.request.max_tokens': request.maxOutputTokens,
      'pinhold.role': request.role,
    },
    parent,
  );
  const identify: ModelCallOptions['identify'] = (identity) => {
    span.setAttributes({
      'gen_ai.provider.name': providerName(identity.provider),
      'gen_ai.request.model': identity.model,
    });
  };
  const call = (): Promise<ModelOutcome> => callModel(model, request, { ...options, identify });
  return within(span, call, (outcome) => {
    if (content)
      span.setAttribute(
        'pinhold.request',
        JSON.stringify({ system: request.system, messages: withoutBytes(request.messages) }),
      );
    if ('failure' in outcome) return fail(span, outcome.failure.kind);

    const { text, toolCalls, usage } = outcome.reply;
    span.setAttributes({
      'gen_ai.usage.input_tokens': usage.inputTokens,
      'gen_ai.usage.output_tokens': usage.outputTokens,
      'gen_ai.usage.cache_read.input_tokens': usage.cachedTokens,
      'gen_ai.usage.cache_creation.input_tokens': usage.cacheWriteTokens,
      'pinhold.usage.estimated_tokens': usage.estimatedTokens,
    });
    if (content) span.setAttribute('pinhold.reply', JSON.stringify({ text, toolCalls }));
  });
}

export function traceTool(
  subject: Subject,
  { name, args }: { name: string; args: Json },
  { content }: TraceOptions,
  run: () => Promise<ToolOutcome>,
): Promise<ToolOutcome> {
  const span = start(`execute_tool ${name}`, subject, {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': name,
  });
  return within(span, run, (outcome) => {
    if (outcome.status !== 'succeeded') fail(span, outcome.status);
    if (content)
      span.setAttributes({
        'pinhold.arguments': JSON.stringify(args),
        'pinhold.result': JSON.stringify({ ...outcome, uploads: undefined }),
      });
  });
}

/** The host's span for a sub-agent's job. The worker's span for the model call is its child. */
export function traceJob(subject: Subject, role: string): { carrier: Carrier; end(): void } {
  const span = start(`invoke_agent ${role}`, subject, {
    'gen_ai.operation.name': 'invoke_agent',
    'pinhold.role': role,
  });
  const carrier: Carrier = {};
  propagation.inject(trace.setSpan(ROOT_CONTEXT, span), carrier);
  return { carrier, end: () => span.end() };
}

export function traceVerdict(
  event: Extract<HostEvent, { type: 'verdict' }>,
  { content }: TraceOptions,
): void {
  const { agent, commitment, outcome, current, findings } = event;
  const span = start(
    'verdict',
    { agent, actor: commitment, commitment },
    {
      'pinhold.verdict.outcome': outcome,
      'pinhold.verdict.current': current,
      'pinhold.verdict.unmet': findings.filter(
        ({ status }) => status !== 'pass' && status !== 'waived',
      ).length,
    },
  );
  if (content) span.setAttribute('pinhold.verdict.findings', JSON.stringify(findings));
  span.end();
}
