/** An embedder's voice. Whatever it does, the step goes on and the notice is told. */

import type { Logger } from 'pino';
import { z } from 'zod';
import { VOICES, type VoiceFunction } from '../../actors/core/protocols/notices.ts';
import { LIMITS } from '../../actors/kernel/limits.ts';
import { fitsBytes, wellFormed } from '../../actors/kernel/text.ts';

export const voiceSchema = z.union(
  [z.enum(VOICES), z.custom<VoiceFunction>((voice) => typeof voice === 'function')],
  { error: 'must be "technical", "plain" or a function' },
);

export function guardedVoice(voice: VoiceFunction, agent: string, logger?: Logger): VoiceFunction {
  return (notice, context) => {
    const about = { agent, notice: notice.kind };
    try {
      // The facts share objects with cached rows and snapshots.
      const text: unknown = voice(structuredClone(notice), context);
      if (text === undefined || text === null) return undefined;
      if (typeof text === 'string' && text.trim() !== '' && fitsBytes(text, LIMITS.messageBytes))
        return wellFormed(text);

      if (text instanceof Promise) text.catch(() => {});
      const problem = `the voice must give text at once, not blank and at most ${LIMITS.messageBytes / 1024} KB`;
      logger?.warn(about, problem);
    } catch (error) {
      logger?.warn({ ...about, err: error }, 'the voice threw');
    }
    return undefined;
  };
}
