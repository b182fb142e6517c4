/** A folder in which the `pinhold` command runs as real processes. It needs no test runner. */

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findNatsServer } from '../../host/adapters/bus/nats/find-server.ts';

const TOKEN = 'the-operator-token-for-tests';
const PATIENCE_MS = 45_000;
/** Spares a short-lived process most of its garbage collections. */
const NODE = [process.execPath, '--min-semi-space-size=16'];

/** Polls until `probe` stops throwing, and gives its value. */
export async function eventually(probe, patienceMs = PATIENCE_MS) {
  const giveUpAt = Date.now() + patienceMs;
  for (;;) {
    try {
      return await probe();
    } catch (error) {
      if (Date.now() > giveUpAt) throw error;
      await sleep(50);
    }
  }
}

/** `under` is a command that sets something up and then becomes Node, such as `prlimit`. */
function launch(home, cwd, args, env, under) {
  const [program, ...rest] = [...under, ...NODE, join(home, 'dist/src/cli/main.js')];
  const child = spawn(program, [...rest, ...args], {
    cwd,
    stdio: ['ignore', 'pipe', 'pipe'],
    // Nothing else is inherited, so that no test can find a real provider's key.
    env: {
      PATH: process.env.PATH,
      HOME: home,
      PINHOLD_NATS_SERVER: findNatsServer(),
      PINHOLD_TOKEN: TOKEN,
      ...env,
    },
  });
  const printed = { stdout: '', stderr: '' };
  for (const name of Object.keys(printed)) {
    child[name].setEncoding('utf8').on('data', (text) => {
      printed[name] += text;
    });
  }

  let hasEnded = false;
  const ended = once(child, 'close').then(([code, signal]) => {
    hasEnded = true;
    return { code, signal, ...printed };
  });
  const output = () => printed.stdout + printed.stderr;

  return {
    pid: child.pid,
    ended,
    output,
    /** Sends a signal, and resolves once the process has ended. */
    kill(signal = 'SIGKILL') {
      child.kill(signal);
      return ended;
    },
    /** Resolves with the match, once the process has printed one. */
    async prints(pattern) {
      const match = await eventually(() => {
        const found = pattern.exec(output());
        if (found || hasEnded) return found;
        throw new Error(`It has not printed ${pattern}:\n${output()}`);
      });
      if (!match) throw new Error(`It ended without printing ${pattern}:\n${output()}`);
      return match;
    },
  };
}

function apiAt(url) {
  const send = (path, init = {}) =>
    fetch(`${url}/api${path}`, {
      method: init.body ? 'POST' : 'GET',
      ...init,
      headers: {
        authorization: `Bearer ${TOKEN}`,
        'content-type': 'application/json',
        ...init.headers,
      },
    });

  async function request(path, body) {
    const response = await send(path, { body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }
  const list = async (path) => (await request(`/agents/default${path}`)).items;

  return {
    send,
    request,
    say: (text, id = 'm1') =>
      request('/agents/default/messages', { id, conversation: 'main', from: 'ann', text }),
    messages: () => list('/conversations/main/messages'),
    pins: () => list('/pins'),
    commitments: () => list('/commitments'),
    /** The detail of the first commitment. */
    commitment: async () => request(`/commitments/${(await list('/commitments'))[0].id}`),
  };
}

/** Resolves once a `serve` answers, to the process together with its API. */
export async function answering(running) {
  const [url] = await running.prints(/(?<=listening on )http:\/\/127\.0\.0\.1:\d+(?=\D)/);
  return { ...running, ...apiAt(url) };
}

/** `home` holds the built package. `onStart` is told of each process, with its arguments. */
export async function openSite(home, folder, onStart = () => {}) {
  const [data, workspace] = [join(folder, 'data'), join(folder, 'workspace')];
  await mkdir(workspace);
  const started = [];

  function start(args, env = {}, under = []) {
    const running = launch(home, workspace, args, env, under);
    started.push(running);
    onStart(running, args);
    return running;
  }
  const startHost = (args, ...rest) =>
    start(['serve', '--data', data, '--port', '0', ...args], ...rest);

  return {
    folder,
    data,
    workspace,
    start,
    startHost,
    serve: (...given) => answering(startHost(...given)),
    /** Kills whatever is still running. */
    close: () => Promise.all(started.map((running) => running.kill())),
  };
}
