/** Models named as `PROVIDER:NAME`. */

import { z } from 'zod';
import { MEDIA_TYPES } from '../../../actors/core/protocols/attachments.ts';
import { PinholdError } from '../../kernel/errors.ts';
import { callLanguageModel } from './ai-sdk.ts';
import { chatFetch } from './chat-requests.ts';
import { fetchOnce, patientFetch } from './http.ts';
import { ollamaFetch } from './ollama.ts';
import { type ModelFunction, tuned } from './port.ts';
import type { SdkModel } from './sdk-types.ts';
import { merged, type Tuning } from './tuning.ts';

type Environment = Readonly<Record<string, string | undefined>>;

export const OPENAI_APIS = ['responses', 'chat'] as const;

export const providerFields = {
  name: z.string().min(1).optional(),
  /** The API's base, such as `http://localhost:8080/v1`. */
  url: z.string().optional(),
  /** Defaults to the provider's variable in the environment. */
  apiKey: z.string().min(1).optional(),
  /** For `openai`. Defaults to `responses`, or to `chat` at any address but OpenAI's own. */
  api: z.enum(OPENAI_APIS).optional(),
};

export interface ProviderSetting extends z.output<z.ZodObject<typeof providerFields>> {
  /** `PROVIDER:NAME`. The name may hold colons of its own. */
  name: string;
}

export interface ProviderModelOptions extends Omit<ProviderSetting, 'name'>, Tuning {
  spec: string;
  env?: Environment | undefined;
  /** What error messages call the name and the address. */
  fields?: { name: string; url: string };
}

interface Connection {
  baseURL: string;
  apiKey: string | undefined;
  fetch: typeof fetch;
}

interface Provider {
  keyVariables: [string, ...string[]];
  /** Where the provider's own service is, and the model to use there when none is named. */
  hosted?: { url: string; model: string };
  /** Where a server of this kind usually listens, and the settings that suit it. */
  local?: { url: string; tuning: Tuning };
  /** What stands between the SDK and the server. One is made for all of a model's calls. */
  transport?(name: string, api: ProviderSetting['api']): (tuning: Tuning) => typeof fetch;
  open(name: string, connection: Connection, api: ProviderSetting['api']): Promise<SdkModel>;
}

/** Given no key, the hosted providers' SDKs would look for one in the process's environment, or throw. */
const NO_KEY = 'none';
const OPENAI_URL = 'https://api.openai.com/v1';
/** The name under which stored histories hold a compatible server's reasoning. */
const COMPATIBLE = 'compatible';

async function openCompatible(name: string, connection: Connection): Promise<SdkModel> {
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  return createOpenAICompatible({ ...connection, name: COMPATIBLE, includeUsage: true })(name);
}

function chatTransport(name: string): () => typeof fetch {
  const send = chatFetch(patientFetch, name);
  return () => send;
}

const PROVIDERS: Readonly<Record<string, Provider>> = {
  anthropic: {
    keyVariables: ['ANTHROPIC_API_KEY'],
    hosted: { url: 'https://api.anthropic.com/v1', model: 'claude-sonnet-5-5' },
    async open(name, { apiKey = NO_KEY, ...connection }) {
      const { createAnthropic } = await import('@ai-sdk/anthropic');
      return createAnthropic({ ...connection, apiKey })(name);
    },
  },
  openai: {
    keyVariables: ['OPENAI_API_KEY'],
    hosted: { url: OPENAI_URL, model: 'gpt-5.5' },
    transport: (name, api) => (api === 'chat' ? chatTransport(name) : () => patientFetch),
    async open(name, { apiKey = NO_KEY, ...connection }, api) {
      const { createOpenAI } = await import('@ai-sdk/openai');
      return createOpenAI({ ...connection, apiKey })[api ?? 'chat'](name);
    },
  },
  google: {
    keyVariables: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY'],
    hosted: { url: 'https://generativelanguage.googleapis.com/v1beta', model: 'gemini-3.8-flash' },
    async open(name, { apiKey = NO_KEY, ...connection }) {
      const { createGoogleGenerativeAI } = await import('@ai-sdk/google');
      return createGoogleGenerativeAI({ ...connection, apiKey })(name);
    },
  },
  ollama: {
    keyVariables: ['OLLAMA_API_KEY'],
    // Ollama sends nothing while its model writes a tool call, which can take minutes.
    local: {
      url: 'http://localhost:11434',
      tuning: {
        contextTokens: 32_768,
        silenceSeconds: 600,
        mediaTypes: ['image/png', 'image/jpeg', 'image/webp'],
      },
    },
    transport:
      (name) =>
      ({ contextTokens }) =>
        chatFetch(ollamaFetch(patientFetch, contextTokens), name),
    open: openCompatible,
  },
  'openai-compatible': {
    keyVariables: ['OPENAI_COMPATIBLE_API_KEY'],
    transport: chatTransport,
    open: openCompatible,
  },
};

function badConfig(message: string): PinholdError {
  return new PinholdError('bad_config', message);
}

function parseSpec(field: string, spec: string): { id: string; provider: Provider; name: string } {
  const [prefix = '', ...rest] = spec.split(':');
  const id = prefix.trim().toLowerCase();
  const name = rest.join(':').trim();
  const provider = Object.hasOwn(PROVIDERS, id) ? PROVIDERS[id] : undefined;
  if (!provider || name === '') {
    throw badConfig(
      `${field}: ${JSON.stringify(spec)} is not PROVIDER:NAME. The providers are ${Object.keys(PROVIDERS).join(', ')}; for example, ollama:qwen3:8b.`,
    );
  }
  return { id, provider, name };
}

/** The address is not quoted in these errors, as it may hold a secret. */
function parseUrl(field: string, given: string): string {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw badConfig(
      `${field}: must begin with http:// or https://, as in http://localhost:11434/v1.`,
    );
  }
  if (url.username || url.password || url.search) {
    throw badConfig(
      `${field}: must hold no user name, password or query. Put the key in the provider's API key variable.`,
    );
  }
  const endpoint = /\/(chat\/completions|messages|responses)$/;
  return url.origin + url.pathname.replace(/\/+$/, '').replace(endpoint, '');
}

function keyIn(env: Environment, { keyVariables }: Provider): string | undefined {
  return keyVariables.map((variable) => env[variable]?.trim()).find(Boolean);
}

/** The compatible provider passes on only the options that are under its own name. */
function withOwnOptions(id: string, tuning: Tuning = {}): Tuning {
  const { providerOptions: given } = tuning;
  const own = PROVIDERS[id]?.hosted ? undefined : (given?.[id] ?? given?.openaiCompatible);
  return own ? merged<Tuning>(tuning, { providerOptions: { [COMPATIBLE]: own } }) : tuning;
}

/** Checks its options at once. The provider's package is loaded at the first call. */
export function providerModel(options: ProviderModelOptions): ModelFunction {
  const {
    spec,
    url,
    apiKey: givenKey,
    api: givenApi,
    env = process.env,
    fields = { name: '--model', url: '--model-url' },
    ...settings
  } = options;
  const { id, provider, name } = parseSpec(fields.name, spec);
  const [keyVariable] = provider.keyVariables;

  const baseURL = url ? parseUrl(fields.url, url) : (provider.hosted ?? provider.local)?.url;
  if (!baseURL) {
    throw badConfig(
      `${fields.url}: is needed for ${id}. Give the server's base, as in http://localhost:11434/v1.`,
    );
  }
  if (givenApi === 'responses' && id !== 'openai')
    throw badConfig(`${fields.name}: only openai:NAME can use the Responses API.`);
  const namesResponses = baseURL === OPENAI_URL || /\/responses\/*$/.test(url ?? '');
  const api = givenApi ?? (namesResponses ? 'responses' : 'chat');

  const apiKey = givenKey?.trim() || keyIn(env, provider);
  if (!apiKey && !url && provider.hosted) {
    throw badConfig(
      `${keyVariable}: is not set, and ${id}:${name} needs it. Set it to your API key.`,
    );
  }
  if (apiKey && /[^ -~]/.test(apiKey)) {
    throw badConfig(`${keyVariable}: holds a character that no API key has. Copy the key again.`);
  }

  const transport = provider.transport?.(name, api) ?? (() => patientFetch);
  const findings = {};
  const tunedModel = tuned(
    async (request, call) => {
      const tuning = withOwnOptions(id, call.tuning);
      const model = await provider.open(
        name,
        { baseURL, apiKey, fetch: fetchOnce(transport(tuning)) },
        api,
      );
      return callLanguageModel(model, request, { ...call, tuning, secret: apiKey, findings });
    },
    merged<Tuning>(provider.local?.tuning ?? { mediaTypes: MEDIA_TYPES }, settings),
  );
  return Object.assign(tunedModel, { label: `${id}:${name}` });
}

/** The model to use when none is named: that of the first provider whose key is set. */
export function defaultModelSpec(env: Environment): string | undefined {
  for (const [id, provider] of Object.entries(PROVIDERS)) {
    if (provider.hosted && keyIn(env, provider)) return `${id}:${provider.hosted.model}`;
  }
  return undefined;
}
