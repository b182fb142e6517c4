import { expect } from 'vitest';
import { rig } from '../support/rig.ts';
import { call, say, textOf } from '../support/script.ts';

/** The rig, with the ledger's operations bound to its agent. The clock starts on Tuesday 2030-01-01 at 09:00 UTC. */
export async function ledger(options = {}) {
  const host = await rig(options);
  const run = async (name, input = {}) => {
    const result = await host.host[name]({ agent: 'default', ...input });
    await host.settle();
    return result;
  };
  return Object.assign(host, {
    run,
    add: (fields = {}) =>
      run('recordObligation', {
        statement: 'Send the figures',
        owedBy: 'Bob',
        owedTo: 'Ann',
        audience: ['*'],
        ...fields,
      }),
    get: ({ id }) => run('getObligation', { id }),
    decide: (name, { id }, fields = {}) => run(name, { id, reason: 'for the test', ...fields }),
    list: async (filter = {}) => (await run('listObligations', { limit: 500, ...filter })).items,
    occurrences: async ({ id }) => (await run('listOccurrences', { id, limit: 500 })).items,
    /** Sends a note, and gives it once it is read. */
    async note(text, fields = {}) {
      const { id } = await run('sendNote', { text, audience: ['*'], ...fields });
      return run('getNote', { id });
    },
    /** Skips ahead with the host down, which is quicker than its heartbeats and fires the same timers. */
    restartAfter: (ms) => host.crash({ downMs: ms }),
  });
}

export const refused = (code, message = /./) => ({ code, message: expect.stringMatching(message) });

export const statements = (items) => items.map(({ statement }) => statement);

/** A reader's reply. Each finding is a statement, or the fields that differ from the usual. */
export const found = (...findings) =>
  call('note_obligations', {
    obligations: findings.map((finding) => ({
      statement: 'Send the figures',
      owedBy: 'Bob',
      owedTo: 'Ann',
      ...(typeof finding === 'string' ? { statement: finding } : finding),
    })),
  });

/** The first obligation that a request names. */
export const idIn = (request) => /o_\w+/.exec(textOf(request))[0];

/** An agent that makes the tool call which a message spells out as `[name, args]`, and then answers. */
export function obedient(request) {
  const last = request.messages.findLast((message) => !message.volatile);
  const spelled = last.role === 'user' && /\["\w+",.*\]$/.exec(last.text)?.[0];
  return spelled ? call(...JSON.parse(spelled)) : say('Noted.');
}

/** Has an obedient agent call a tool, and gives the result. */
export async function useTool(host, name, args = {}, message = {}) {
  await host.say(JSON.stringify([name, args]), message);
  return host.model.requests.agent.at(-1).messages.findLast(({ role }) => role === 'tool').result;
}

/** The lines of the ledger's block in the agent's last prompt, if it had one. */
export function shownTo(host) {
  const closing = host.model.requests.agent.at(-1).messages.at(-1).text ?? '';
  return /<obligations>\n(.*)\n<\/obligations>/s.exec(closing)?.[1].split('\n');
}
