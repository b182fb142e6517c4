/** The ways in which a model in any role gives no usable answer. */

import { HOUR_MS } from '../../../actors/kernel/limits.ts';
import { ModelError } from '../../../host/adapters/models/port.ts';
import { forever } from '../world/clock.ts';
import { type Character, call } from './scene.ts';

const erroring: Character = ({ pick }) => {
  const kinds = ['outage', 'rate_limit', 'context', 'rejected', 'refused', 'credentials'] as const;
  const retryAfterMs = pick([undefined, undefined, HOUR_MS]);
  throw new ModelError(pick(kinds), 'the provider said no', { retryAfterMs });
};

const malformed: Character = ({ pick, words }) =>
  pick<unknown>([
    null,
    { text: 7 },
    { text: ' ' },
    { text: words(), finish: 'length' },
    call('commit', '{"key": "cut'),
    call('commit', { key: 'not a key', description: '' }),
    call('wait_on', { key: '__proto__', reason: 'external' }),
    call('no_such_tool'),
    call('commitment_card', { criteria: [] }),
    call('commitment_verdict', { key: 'other', criteria: [{ id: 'x', status: 'maybe' }] }),
  ]);

export const BROKEN = { malformed, erroring, silent: forever };
