import { propagation, trace } from '@opentelemetry/api';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { providerModel } from '../../host/adapters/models/providers.ts';
import { createHost, defineTool } from '../../src/index.ts';
import { httpError, modelServer } from '../support/model-server.ts';
import { rig } from '../support/rig.ts';
import { call, commit, say } from '../support/script.ts';

// The least of an SDK: it keeps each span, and carries a span's id in one header.
const spans = [];
trace.setGlobalTracerProvider({
  getTracer: () => ({
    startSpan(name, { attributes }, context) {
      const span = {
        name,
        attributes,
        id: String(spans.length),
        parent: trace.getSpanContext(context)?.spanId,
        spanContext: () => ({ spanId: span.id }),
        isRecording: () => true,
        setAttribute: (key, value) => span.setAttributes({ [key]: value }),
        setAttributes: (more) => Object.assign(attributes, more) && span,
        setStatus: () => span,
        end: () => Object.assign(span, { ended: true }),
      };
      spans.push(span);
      return span;
    },
  }),
});
propagation.setGlobalPropagator({
  inject: (context, carrier) =>
    Object.assign(carrier, { span: trace.getSpanContext(context).spanId }),
  extract: (context, carrier) => trace.setSpanContext(context, { spanId: carrier.span }),
});
beforeEach(() => void spans.splice(0));

async function cycle(options) {
  const post = defineTool({
    name: 'post',
    description: '',
    effect: 'write',
    input: z.object({ text: z.string() }),
    run: () => 'ok',
  });
  const answer = { ...say('Posted.'), usage: { inputTokens: 7, outputTokens: 2 } };
  const host = await rig({
    options,
    agent: { tools: [post] },
    script: { agent: [commit(), call('post', { text: 'marmalade' }), answer] },
  });
  await host.say('Post marmalade');
  return (await host.commitment()).id;
}
const named = (name) => spans.findLast((span) => span.name === name);

test("model calls, tools and verdicts have spans, and a worker's call is the child of the host's job", async () => {
  const commitment = await cycle();

  expect(spans.every(({ ended }) => ended)).toBe(true);
  expect(named('chat agent').attributes).toMatchObject({
    'gen_ai.usage.input_tokens': 7,
    'pinhold.commitment': commitment,
  });
  expect(named('execute_tool post').attributes).toMatchObject({ 'gen_ai.tool.name': 'post' });
  expect(named('verdict').attributes).toMatchObject({ 'pinhold.verdict.outcome': 'pass' });
  for (const role of ['writer', 'verifier'])
    expect(named(`chat ${role}`).parent).toBe(named(`invoke_agent ${role}`).id);
});

test.each([
  ['anthropic', 'anthropic'],
  ['openai', 'openai'],
  ['openai-compatible', 'openai-compatible'],
])("the host's and a worker's spans name a model of %s, also when it fails", async (id, name) => {
  const { url } = await modelServer({ agent: [commit(), say('Done.')], verifier: httpError(401) });
  const served = (model) => providerModel({ spec: `${id}:${model}`, url });
  const agents = [{ id: 'default', model: served('big'), models: { verifier: served('small') } }];
  const host = await createHost({ data: ':memory:', agents });
  onTestFinished(() => host.close());
  const question = { id: 'm', conversation: 'c', from: 'ann', text: 'Do it' };
  await (await host.agent('default').ask(question)).outcome;

  expect(named('chat agent').attributes).toMatchObject({
    'gen_ai.provider.name': name,
    'gen_ai.request.model': 'big',
    'pinhold.usage.estimated_tokens': 0,
  });
  expect(named('chat verifier').attributes).toMatchObject({
    'gen_ai.provider.name': name,
    'gen_ai.request.model': 'small',
    'error.type': 'credentials',
  });
});

test.each([false, true])('spans hold what was said only if asked to: %s', async (traceContent) => {
  await cycle({ traceContent });
  for (const name of ['chat agent', 'chat verifier', 'execute_tool post']) {
    expect(JSON.stringify(named(name).attributes).includes('marmalade')).toBe(traceContent);
  }
});
