/** Models named on the command line or in a config file, as `PROVIDER:NAME`. */

import { PinholdError } from '../../kernel/errors.ts';
import { callLanguageModel } from './ai-sdk.ts';
import type { ModelFunction } from './port.ts';
import type { SdkModel } from './sdk-types.ts';

type Environment = Readonly<Record<string, string | undefined>>;

export interface ProviderModelOptions {
  /** `PROVIDER:NAME`. The name may hold colons of its own. */
  spec: string;
  /** The API's base, ending in `/v1`. */
  url?: string | undefined;
  /** Defaults to the provider's variable in `env`. */
  apiKey?: string | undefined;
  env?: Environment | undefined;
}

interface Connection {
  baseURL: string;
  apiKey: string | undefined;
  fetch: typeof fetch;
}

interface Provider {
  keyVariable: string;
  /** Where the provider's own service is, and the model to use there when none is named. */
  hosted?: { url: string; model: string };
  open(name: string, connection: Connection): Promise<SdkModel>;
}

/** Given no key, these two SDKs would look for one in the process's environment, or throw. */
const NO_KEY = 'none';

const PROVIDERS: Readonly<Record<string, Provider>> = {
  anthropic: {
    keyVariable: 'ANTHROPIC_API_KEY',
    hosted: { url: 'https://api.anthropic.com/v1', model: 'claude-sonnet-5-5' },
    async open(name, { apiKey = NO_KEY, ...connection }) {
      const { createAnthropic } = await import('@ai-sdk/anthropic');
      return createAnthropic({ ...connection, apiKey })(name);
    },
  },
  openai: {
    keyVariable: 'OPENAI_API_KEY',
    hosted: { url: 'https://api.openai.com/v1', model: 'gpt-5.5' },
    async open(name, { apiKey = NO_KEY, ...connection }) {
      const { createOpenAI } = await import('@ai-sdk/openai');
      return createOpenAI({ ...connection, apiKey }).chat(name);
    },
  },
  'openai-compatible': {
    keyVariable: 'OPENAI_COMPATIBLE_API_KEY',
    async open(name, connection) {
      const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
      return createOpenAICompatible({ ...connection, name: 'compatible', includeUsage: true })(
        name,
      );
    },
  },
};

function badConfig(message: string): PinholdError {
  return new PinholdError('bad_config', message);
}

function parseSpec(spec: string): { id: string; provider: Provider; name: string } {
  const [prefix = '', ...rest] = spec.split(':');
  const id = prefix.trim().toLowerCase();
  const name = rest.join(':').trim();
  const provider = Object.hasOwn(PROVIDERS, id) ? PROVIDERS[id] : undefined;
  if (!provider || name === '') {
    throw badConfig(
      `--model: ${JSON.stringify(spec)} is not PROVIDER:NAME. The providers are ${Object.keys(PROVIDERS).join(', ')}; for example, openai-compatible:qwen3:8b.`,
    );
  }
  return { id, provider, name };
}

/** The address is not quoted in these errors, as it may hold a secret. */
function parseUrl(given: string): string {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw badConfig(
      '--model-url: must begin with http:// or https://, as in http://localhost:11434/v1.',
    );
  }
  if (url.username || url.password || url.search) {
    throw badConfig(
      "--model-url: must hold no user name, password or query. Put the key in the provider's API key variable.",
    );
  }
  return (
    url.origin + url.pathname.replace(/\/+$/, '').replace(/\/(chat\/completions|messages)$/, '')
  );
}

/**
 * A `fetch` for one model call. When a server answers a streaming request with plain JSON, the
 * adapter asks again without streaming, and is given that same answer: it is paid for only once.
 */
function fetchOnce(): typeof fetch {
  let answer: Response | undefined;
  return async (input, init) => {
    if (answer) return answer;

    const response = await fetch(input, init);
    if (/\bjson\b/i.test(response.headers.get('content-type') ?? '')) {
      answer = new Response(await response.arrayBuffer(), response);
      return answer.clone();
    }
    return response;
  };
}

/** Checks its options at once. The provider's package is loaded at the first call. */
export function providerModel(options: ProviderModelOptions): ModelFunction {
  const { spec, url, env = process.env } = options;
  const { id, provider, name } = parseSpec(spec);
  const { keyVariable, hosted } = provider;

  const baseURL = url ? parseUrl(url) : hosted?.url;
  if (!baseURL) {
    throw badConfig(
      `--model-url: is needed for ${id}. Give the server's base, as in http://localhost:11434/v1.`,
    );
  }

  const apiKey = options.apiKey?.trim() || env[keyVariable]?.trim() || undefined;
  if (!apiKey && !url) {
    throw badConfig(
      `${keyVariable}: is not set, and ${id}:${name} needs it. Set it to your API key.`,
    );
  }
  if (apiKey && /[^ -~]/.test(apiKey)) {
    throw badConfig(`${keyVariable}: holds a character that no API key has. Copy the key again.`);
  }

  return async (request, callOptions) => {
    const model = await provider.open(name, { baseURL, apiKey, fetch: fetchOnce() });
    return callLanguageModel(model, request, { ...callOptions, secret: apiKey });
  };
}

/** The model to use when none is named: that of the first provider whose key is set. */
export function defaultModelSpec(env: Environment): string | undefined {
  for (const [id, { keyVariable, hosted }] of Object.entries(PROVIDERS)) {
    if (hosted && env[keyVariable]?.trim()) return `${id}:${hosted.model}`;
  }
  return undefined;
}
