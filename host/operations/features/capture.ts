import { z } from 'zod';
import { type CaptureRow, INTAKE_STATES } from '../../../actors/features/capture/protocol.ts';
import { jsonSchema } from '../../../actors/kernel/json.ts';
import { instant } from '../../../actors/kernel/text.ts';
import { named, ofFeature, operation } from '../define/operation.ts';
import { ordinalPageFields, pageByOrdinal, pageSchema } from '../define/pages.ts';

const capture = z.object({
  id: z.string(),
  at: z.string(),
  conversation: z.string(),
  role: z.enum(['user', 'agent']),
  message: z.string(),
  sender: z.string(),
  mode: z.enum(['shadow', 'enforce']),
  state: z.enum(INTAKE_STATES),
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
    run(core, { agent, state, ...page }) {
      const where = { agent: core.agent(agent).id, ...(state && { state }) };
      return pageByOrdinal(
        (range) => core.store.find('captures', where, range),
        page,
        ({ agent: _agent, ordinal: _ordinal, closedAt: _closedAt, ...row }) => ({
          ...row,
          conversation: core.observers.nameOf(row.conversation),
          at: instant(row.at),
        }),
      );
    },
  }),
});
