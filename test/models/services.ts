/**
 * The services that the model server stands in for: each is a wire format and a table of rules.
 *
 * A rule has a `source`, and `broken(request)`, which gives the service's message or nothing. Where
 * a provider's manual states a rule, that is the source. Many show only in the service's errors, and
 * their source is a public report of one. Where no source quotes the message, its words are ours.
 * None of this was tried against a hosted service.
 */

import { anthropicFormat } from './anthropic-format.ts';
import { googleFormat } from './google-format.ts';
import { openaiFormat } from './openai-format.ts';
import { responsesFormat } from './responses-format.ts';
import { ANTHROPIC_RULES } from './rules/anthropic.ts';
import { COMPATIBLE_RULES } from './rules/compatible.ts';
import { GOOGLE_RULES } from './rules/google.ts';
import { CHAT_RULES, RESPONSES_RULES } from './rules/openai.ts';

const openaiError = (message, { param = null, code = null }) => ({
  error: { message, type: 'invalid_request_error', param, code },
});

export const SERVICES = {
  anthropic: {
    format: anthropicFormat,
    rules: ANTHROPIC_RULES,
    errorBody: (message) => ({ type: 'error', error: { type: 'invalid_request_error', message } }),
  },
  'openai-chat': {
    format: openaiFormat,
    rules: CHAT_RULES,
    errorBody: openaiError,
    hidesReasoning: true,
  },
  'openai-responses': { format: responsesFormat, rules: RESPONSES_RULES, errorBody: openaiError },
  google: {
    format: googleFormat,
    rules: GOOGLE_RULES,
    errorBody: (message) => ({ error: { code: 400, message, status: 'INVALID_ARGUMENT' } }),
  },
  compatible: {
    format: openaiFormat,
    rules: COMPATIBLE_RULES,
    errorBody: (message, rule) => rule.errorBody(message),
  },
};

/** Two services share a path. OpenAI's own client gets OpenAI, and any other the compatible server. */
export function serviceAt(url, headers) {
  if (url === '/v1/messages') return 'anthropic';
  if (url === '/v1/responses') return 'openai-responses';
  if (/^\/v1(beta)?\/models\/.+:(streamG|g)enerateContent/.test(url)) return 'google';
  if (url === '/v1/chat/completions')
    return /ai-sdk\/openai\//.test(headers['user-agent']) ? 'openai-chat' : 'compatible';
}

/** The first rule that a request breaks, with the service's answer. */
export function refusalBy(service, request) {
  const { rules, errorBody } = SERVICES[service];
  for (const [name, rule] of Object.entries(rules)) {
    const message = rule.broken(request);
    if (message)
      return { rule: name, message, status: rule.status ?? 400, body: errorBody(message, rule) };
  }
}
