import { z } from 'zod';
import { type CaptureRow, INTAKE_STATES } from '../../../actors/features/capture/protocol.ts';
import { jsonSchema } from '../../../actors/kernel/json.ts';
import { instant } from '../../../actors/kernel/text.ts';
import { named, ofFeature, operation, shaped } from '../define/operation.ts';
import { ordinalPageFields, pageOf, pageSchema } from '../define/pages.ts';

const stateSchema = z
  .enum(INTAKE_STATES)
  .describe(
    [
      'classifying: not decided yet',
      'dropped: stopped or cleared before that',
      'ordinary: nothing to track',
      'ignored: not meant for the agent',
      'admitted: new work',
      'attached: a follow-up to open work',
      'offered, assented, declined: a promise in a reply, and the answer to its offer',
      'in_doubt, asked, withdrawn, retired: an unsure match, and what became of it',
      'shadowed: decided in shadow mode, where `decision` says what would have happened',
      'classifier_unavailable: no decision came',
      'association_unavailable: the same, and the sender had open work',
    ].join('. '),
  );

const capture = z.object({
  id: z.string(),
  at: z.string(),
  conversation: z.string(),
  role: z.enum(['user', 'agent']),
  message: z.string(),
  sender: z.string(),
  mode: z.enum(['shadow', 'enforce']),
  state: stateSchema,
  decision: jsonSchema as z.ZodType<CaptureRow['decision']>,
  problem: z.string().nullable(),
});

export const captureOperations = ofFeature('capture', {
  listCaptures: operation({
    summary: 'What capture made of each message and reply, oldest first.',
    route: 'GET /api/agents/{agent}/captures',
    rights: 'agent',
    input: z.strictObject({
      agent: z.string(),
      state: z.enum(INTAKE_STATES).optional(),
      ...ordinalPageFields,
    }),
    output: pageSchema(named('Capture', capture)),
    run(core, { agent, state, limit, after }) {
      const where = { agent: core.agent(agent).id, ...(state && { state }) };
      const rows = core.store.find('captures', where, { after, limit: limit + 1 });
      return pageOf(rows, limit, 'ordinal', (row) => {
        const conversation = core.observers.nameOf(row.conversation);
        return shaped(capture, row, { conversation, at: instant(row.at) });
      });
    },
  }),
});
