import { z } from 'zod';
import { type CaptureRow, INTAKE_STATES } from '../../../actors/features/capture/protocol.ts';
import { instant } from '../../../actors/kernel/text.ts';
import {
  operation,
  ordinalCursor,
  type Page,
  pageByOrdinal,
  pageFields,
} from '../define/operation.ts';

export interface CaptureItem
  extends Pick<
    CaptureRow,
    | 'id'
    | 'conversation'
    | 'role'
    | 'message'
    | 'sender'
    | 'mode'
    | 'state'
    | 'decision'
    | 'problem'
  > {
  at: string;
}

export const listCaptures = operation({
  summary: 'What capture made of each message and reply, oldest first.',
  input: z.strictObject({
    agent: z.string(),
    state: z.enum(INTAKE_STATES).optional(),
    ...pageFields,
    after: ordinalCursor,
  }),
  run(core, { agent, state, ...page }): Page<CaptureItem> {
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
});
