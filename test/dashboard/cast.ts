/** Agents that each get stuck in their own way. */

import { z } from 'zod';
import { defineTool, UnknownResult } from '../../host/adapters/tools/port.ts';
import { once, refundTool } from '../api/served.ts';
import { call, scripted, verdict } from '../support/script.ts';

const QUESTION = call('wait_on', { key: 'job', reason: 'human_input', question: 'Which?' });

export const asker = (id = 'asker') => ({ id, model: scripted({ agent: once(QUESTION) }) });

/** Every attempt fails verification, and the first escalates. */
export const stuck = (id = 'stuck') => ({
  id,
  nudge: { escalateAfter: 1 },
  model: scripted({ verifier: verdict('fail') }),
});

export function refunder() {
  const { tool, runs } = refundTool();
  const model = scripted({ agent: [call('refund', { order: '4417' }), { text: 'Asked.' }] });
  return { agent: { id: 'refunder', tools: [tool], model }, runs };
}

export function poster() {
  const post = defineTool({
    name: 'post',
    description: 'Posts a letter',
    effect: 'write',
    input: z.object({}),
    run: () => Promise.reject(new UnknownResult('The line went dead')),
  });
  return {
    id: 'poster',
    tools: [post],
    model: scripted({ agent: [call('post'), { text: 'Tried.' }] }),
  };
}

/** An issue tracker made of tools in code. It lists what is in `issues`. */
export function tracker(issues) {
  const reading = (name, run) =>
    defineTool({ name, description: name, effect: 'read', input: z.looseObject({}), run });
  return [
    reading('tracker_whoami', () => ({ login: 'bot', organisation: 'example' })),
    reading('tracker_list_issues', () => ({ issues, next: null })),
  ];
}

/** A source that reads the `tracker`. */
export const SOURCE = {
  connection: 'tracker',
  account: 'bot',
  tenant: 'example',
  identities: { 'ann-there': 'ann' },
  delivery: { conversation: 'issues' },
  verify: { tool: 'whoami', account: '/login', tenant: '/organisation' },
  queries: [
    {
      tool: 'list_issues',
      items: '/issues',
      fields: { id: '/number', title: '/title', requester: '/author' },
      paging: 'none',
    },
  ],
};
