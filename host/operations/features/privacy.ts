/** Taking back what an agent has been shown, and erasing a conversation. */

import { z } from 'zod';
import { nameSchema } from '../../../actors/core/conversation/accept.ts';
import { audit } from '../../../actors/core/tables/audit.ts';
import * as revoke from '../../../actors/features/privacy/revoke.ts';
import { isRefusal } from '../../../actors/kernel/refusal.ts';
import { inSteps } from '../../engine/loop/in-steps.ts';
import { unlessRefused } from '../../kernel/errors.ts';
import { conversationId } from '../core/conversations.ts';
import { attribution } from '../define/change.ts';
import { ofFeature, operation } from '../define/operation.ts';
import { eraseConversation } from './erasure.ts';

export const privacyOperations = ofFeature('privacy', {
  revokeMaterial: operation({
    summary:
      'Withhold a message, receipt or commitment from now on, with all that was derived from it. This is final.',
    route: 'POST /api/agents/{agent}/conversations/{conversation}/revoke',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      conversation: nameSchema,
      kind: z.enum(revoke.REVOCABLE),
      id: nameSchema,
      by: attribution.by,
      reason: attribution.reason.optional(),
    }),
    output: z.object({ revoked: z.literal(true) }),
    run(core, { agent, conversation: name, kind, id, ...who }) {
      const conversation = conversationId(core, agent, name);
      const entry = {
        action: 'conversation.material_revoked',
        origin: conversation,
        details: { kind, id },
        ...who,
      } as const;
      return inSteps(core, agent, 'revoke_material', function* (step) {
        const result = yield* revoke.revokeMaterial(step, conversation, kind, id);
        if (!isRefusal(result)) audit(step, entry);
        return result;
      }).then(unlessRefused);
    },
  }),

  eraseConversation: operation({
    summary:
      "Cancel a conversation's work and erase its content, receipts included. Who closed what, and when, stays.",
    route: 'POST /api/agents/{agent}/conversations/{conversation}/erase',
    rights: 'operator',
    input: z.strictObject({ agent: z.string(), conversation: nameSchema, ...attribution }),
    output: z.object({ erased: z.literal(true) }),
    async run(core, { agent, conversation: name, ...who }) {
      const conversation = conversationId(core, agent, name);
      await eraseConversation(core, agent, conversation, who);
      return { erased: true as const };
    },
  }),
});
