/** The routes and answers for agents that run elsewhere. */

import { z } from 'zod';
import { toolSpecSchema } from '../../../actors/core/protocols/model.ts';
import { jsonSchema } from '../../../actors/kernel/json.ts';
import { route } from './route.ts';

const CONVERSATION = '/api/agents/{agent}/conversations/{conversation}';

export const routes = {
  listOutsideTools: route('GET', '/api/agents/{agent}/outside-tools', 'agent'),
  callOutsideTool: route('POST', `${CONVERSATION}/calls`, 'agent'),
  getOutsideRegister: route('GET', `${CONVERSATION}/register`, 'agent'),
  settleOutside: route('POST', `${CONVERSATION}/settle`, 'agent'),
};

export const answers = {
  listOutsideTools: z.object({ items: z.array(toolSpecSchema), next: z.null() }),
  callOutsideTool: z.object({ result: jsonSchema, isError: z.boolean() }),
  getOutsideRegister: z.object({ text: z.string() }),
  settleOutside: z.object({ held: z.boolean(), text: z.string() }),
};
