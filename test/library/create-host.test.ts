import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { pino } from 'pino';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { createHost, defineAgent, defineTool, PinholdError } from '../../src/index.ts';
import { spyTool, tempFolder } from '../host/fixtures.ts';
import { MINUTE, rig, SECOND } from '../support/rig.ts';
import { call, card, commit, gate, say, scripted, verdict } from '../support/script.ts';
import { hang } from '../support/tools.ts';

const question = { id: 'q', conversation: 'main', from: 'ann', text: 'Do it' };

/** Runs a module in a process of its own, which must end by itself. */
async function runModule(cwd, body) {
  const [loader, library] = ['../../node_modules/tsx/dist/loader.mjs', '../../src/index.ts'].map(
    (path) => new URL(path, import.meta.url).href,
  );
  const source = `const pinhold = await import(${JSON.stringify(library)});\n${body}`;
  const args = ['--import', loader, '--input-type=module', '--eval', source];
  return promisify(execFile)(process.execPath, args, { cwd, timeout: 50_000 });
}

test('importing the library writes nothing, prints nothing and loads no database', async () => {
  const folder = tempFolder();
  const output = await runModule(
    folder,
    `console.log(process.report.getReport().sharedObjects.some((name) => /better_sqlite3/.test(name)));`,
  );

  expect(output).toEqual({ stdout: 'false\n', stderr: '' });
  expect(readdirSync(folder)).toEqual([]);
});

describe('close', () => {
  test('lets the process end, with a model call in flight', async () => {
    const { stdout } = await runModule(
      tempFolder(),
      `const host = await pinhold.createHost({ model: () => new Promise(() => {}) });
       await host.agent('default').ask({ ...${JSON.stringify(question)}, commit: {} });
       await host.close();
       console.log(process.getActiveResourcesInfo().includes('Timeout'));`,
    );

    expect(stdout).toBe('false\n');
  });

  test('aborts models and reads, and leaves no timer even if they ignore it', async () => {
    const signals = [];
    const watched = (_, { signal }) => {
      signals.push(signal);
      return hang();
    };
    const host = await rig({
      agent: { tools: [spyTool('look', 'read', { run: watched })] },
      script: { agent: [commit(), call('look')], writer: watched },
    });
    await host.say('Do it');
    await host.host.close();

    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
    expect(host.clock.pending()).toBe(0);
  });

  test('waits for a write in flight, so that nobody need be asked about it', async () => {
    const result = gate({ id: 7 });
    const post = spyTool('post', 'write', { run: result });
    const host = await rig({
      agent: { tools: [post] },
      script: { agent: [commit(), call('post'), say('Done.')] },
    });
    await host.say('Post it');
    const closing = host.host.close();
    await host.advance(5 * SECOND);
    result.open();
    await closing;
    await host.start();

    expect(post.run).toHaveBeenCalledOnce();
    expect(await host.commitment()).toMatchObject({ status: 'completed' });
  });

  test('does not wait for ever for one', async () => {
    const post = spyTool('post', 'write', { run: hang });
    const host = await rig({
      agent: { tools: [post] },
      script: { agent: [commit(), call('post'), say('Done.')] },
    });
    await host.say('Post it');
    await Promise.all([host.host.close(), host.advance(MINUTE)]);
    await host.start();

    expect(await host.commitment()).toMatchObject({ waitingFor: 'uncertain_write' });
  });

  test('frees the folder and tells every caller, though a subscriber throws on hearing of it', async () => {
    const options = { data: tempFolder(), model: hang };
    const host = await createHost(options);
    const agent = host.agent('default');
    agent.subscribe({
      complete() {
        throw new Error('a bug of the embedder');
      },
    });
    const { outcome } = await agent.ask(question);
    await host.close();

    await expect(outcome).rejects.toMatchObject({ code: 'host_closed' });
    await (await createHost(options)).close();
  });

  test('refuses a connector from the moment it begins, as nothing would disconnect it', async () => {
    const host = await createHost({ data: ':memory:', model: hang });
    const closing = host.close();

    await expect(host.connect({ name: 'late', async connect() {} })).rejects.toMatchObject({
      code: 'host_closed',
    });
    await closing;
  });

  test('stores a message that was sent just before it, and refuses all that comes after', async () => {
    const host = await createHost({ data: ':memory:', model: hang });
    const agent = host.agent('default');
    const [asked] = await Promise.all([agent.ask(question), host.close(), host.close()]);

    for (const late of [
      asked.reply,
      agent.ask(question),
      host.health(),
      host.listPins({ agent: 'default' }),
    ])
      await expect(late).rejects.toMatchObject({ code: 'host_closed' });
    expect(agent.getSnapshot()).toMatchObject({ context: { id: 'default' } });
  });
});

describe('bad options', () => {
  const look = spyTool('look', 'read');
  const withAgent = (fields) => ({ agents: [{ id: 'a', ...fields }] });

  test.each([
    [{ model: undefined }, /model: is missing/],
    [{ model: 'gpt-5' }, /must be an AI SDK model object/],
    [{ workers: -1 }, /^workers: must be at least 0\.$/],
    [{ worker: 2 }, /^worker: is not a setting here\. Did you mean "workers"\?$/],
    [{ connectors: [{ name: 'a', send: true }] }, /^connectors\[0\]\.send: must be a function\.$/],
    [{ logger: console }, /^logger: /],
    [{ agents: [{ id: 'a' }, { id: 'a' }] }, /unique/],
    [withAgent({ id: 'no spaces' }), /id: must be/],
    [withAgent({ allowence: {} }), /^Agent "a": allowence: .* Did you mean "allowance"\?$/],
    [withAgent({ tools: [look, look] }), /"look" is taken/],
    [withAgent({ tools: [spyTool('commit', 'read')] }), /"commit" is taken/],
    [withAgent({ tools: [{ ...look, effect: undefined }] }), /tool "look": effect/],
    [withAgent({ checks: [{ command: 'true' }] }), /workspace: is needed/],
  ])('are refused by field, and leave the folder free (%#)', async (options, message) => {
    const good = { data: tempFolder(), model: scripted() };

    await expect(createHost({ ...good, ...options })).rejects.toMatchObject({
      name: 'PinholdError',
      code: 'bad_config',
      message: expect.stringMatching(message),
    });
    await (await createHost(good)).close();
  });

  test('defineAgent refuses them where they are written', () => {
    expect(() => defineAgent({ id: 'a', allowance: { attempts: 49 } })).toThrow(PinholdError);
  });

  test.each([
    ['input', { input: { type: 'object' } }],
    ['needApproval', { needApproval: true }],
  ])('defineTool refuses a bad %s', (field, fields) => {
    const tool = {
      name: 'pay',
      description: 'Pay',
      effect: 'write',
      input: z.object({}),
      run() {},
    };

    expect(() => defineTool({ ...tool, ...fields })).toThrow(
      expect.objectContaining({ code: 'bad_config', message: expect.stringContaining(field) }),
    );
  });
});

describe('watching', () => {
  test('a subscriber that throws at one event still hears the rest of its commit', async () => {
    const host = await rig();
    const [calm, throwing] = [[], []];
    host.host.subscribe((event) => calm.push(event));
    host.host.subscribe((event) => {
      throwing.push(event);
      throw new Error('a bug of the embedder');
    });
    await host.say('Hello');

    expect(throwing).toEqual(calm);
  });

  test("logs name the agent, the commitment and the job, and hold nobody's text", async () => {
    const lines = [];
    const logger = pino({ level: 'trace' }, { write: (line) => lines.push(JSON.parse(line)) });
    const host = await rig({
      options: { logger },
      agent: { tools: [spyTool('look', 'read', { run: () => 'secret result' })] },
      script: {
        agent: [commit('job', 'secret plan'), call('look', { at: 'secret' }), say('secret answer')],
        writer: card({ id: 'a', text: 'secret criterion' }),
        verifier: [verdict('fail'), verdict('pass')],
      },
    });
    await host.say('secret request', { context: 'secret context' });
    await host.advance(SECOND);

    const ids = { agent: 'default', commitment: (await host.commitment()).id };
    expect(lines).toContainEqual(expect.objectContaining({ ...ids, status: 'completed' }));
    expect(lines).toContainEqual(expect.objectContaining({ ...ids, job: expect.any(String) }));
    expect(JSON.stringify(lines)).not.toContain('secret');
  });

  test("XState's inspect observer sees the actors, their events and their snapshots", async () => {
    const seen = [];
    const host = await rig({ options: { inspect: (event) => seen.push(event) } });
    await host.say('Hello');

    expect(seen.map(({ type }) => type)).toEqual(
      expect.arrayContaining(['@xstate.actor', '@xstate.event', '@xstate.snapshot']),
    );
  });
});
