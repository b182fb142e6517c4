/** The routes and answers for capture, revoking and erasing. */

import { z } from 'zod';
import { INTAKE_STATES } from '../../../actors/features/capture/protocol.ts';
import { jsonSchema } from '../../../actors/kernel/json.ts';
import { route } from './route.ts';
import { named, page } from './shapes.ts';

const CONVERSATION = '/api/agents/{agent}/conversations/{conversation}';

export const routes = {
  listCaptures: route('GET', '/api/agents/{agent}/captures', 'agent'),
  revokeMaterial: route('POST', `${CONVERSATION}/revoke`, 'agent'),
  eraseConversation: route('POST', `${CONVERSATION}/erase`, 'operator'),
};

const capture = z.object({
  id: z.string(),
  at: z.string(),
  conversation: z.string(),
  role: z.enum(['user', 'agent']),
  message: z.string(),
  sender: z.string(),
  mode: z.enum(['shadow', 'enforce']),
  state: z.enum(INTAKE_STATES),
  decision: jsonSchema,
  problem: z.string().nullable(),
});

export const answers = {
  listCaptures: page(named('Capture', capture)),
  revokeMaterial: z.object({ revoked: z.literal(true) }),
  eraseConversation: z.object({ erased: z.literal(true) }),
};
