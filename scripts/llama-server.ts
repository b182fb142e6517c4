/** A real llama-server on loopback, with a model that is written on the spot. */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tinyModel } from './tiny-model.ts';

const CONTEXT_TOKENS = 131_072;
const START_MS = 60_000;

/** llama.cpp works out how a model calls tools from its template, and has a grammar for each way. */
export const CALL_STYLES = {
  json: '{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}',
  tags: `<function={{ call.function.name }}>
{% for name, value in call.function.arguments | items %}<parameter={{ name }}>
{{ value if value is string else value | tojson }}
</parameter>
{% endfor %}</function>`,
};

/** It names the tools without their schemas, to keep prompts short. The grammar is made of those all the same. */
function chatTemplate(call: string): string {
  return `{% for tool in tools or [] %}{{ tool.function.name }} {% endfor %}
{% for message in messages %}<|{{ message.role }}|>
{{ message.content or '' }}{% for call in message.tool_calls or [] %}<tool_call>
${call}
</tool_call>{% endfor %}</s>
{% endfor %}{% if add_generation_prompt %}<|assistant|>
{% endif %}`;
}

export interface LlamaServer {
  url: string;
  log(): string;
  close(): Promise<void>;
}

export async function startLlamaServer(callStyle: string): Promise<LlamaServer> {
  const program = process.env.LLAMA_SERVER || 'llama-server';
  const folder = mkdtempSync(join(tmpdir(), 'pinhold-llama-'));
  const [model, logFile] = [join(folder, 'tiny.gguf'), join(folder, 'log')];
  writeFileSync(model, tinyModel(CONTEXT_TOKENS, chatTemplate(callStyle)));

  const output = openSync(logFile, 'w');
  const flags = '--host 127.0.0.1 --port 0 --jinja --offline --parallel 1'.split(' ');
  const child = spawn(program, ['--model', model, ...flags], { stdio: ['ignore', output, output] });
  const log = (): string => readFileSync(logFile, 'utf8');

  let failure: string | undefined;
  const ended = once(child, 'close').then(
    () => {
      failure = `${program} stopped:\n${log()}`;
    },
    (error: Error) => {
      failure = `${error.message}. Install llama.cpp, and put llama-server on PATH or its path in LLAMA_SERVER.`;
    },
  );
  async function close(): Promise<void> {
    child.kill();
    await ended;
    rmSync(folder, { recursive: true });
  }

  for (
    const deadline = Date.now() + START_MS;
    !failure && Date.now() < deadline;
    await sleep(100)
  ) {
    const [, origin] = /listening on (http:\S+)/.exec(log()) ?? [];
    if (origin && (await fetch(`${origin}/health`)).ok) return { url: `${origin}/v1`, log, close };
  }
  const reason = failure ?? `${program} did not start:\n${log()}`;
  await close();
  throw new Error(reason);
}
