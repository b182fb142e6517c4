/** Notices a stream on which nothing arrives. */

import { MINUTE_MS, SECOND_MS } from '../../../actors/kernel/limits.ts';
import { type Cancel, systemClock } from '../../kernel/ports.ts';
import { type ModelCallOptions, ModelError } from './port.ts';

const SILENCE_SECONDS = 120;
/** Before its first output a model may be loading, reading the prompt, or thinking unseen. */
const FIRST_OUTPUT_FACTOR = 5;

export interface SilenceWatch {
  /** Aborts with the caller's signal, or with an outage once the silence has lasted too long. */
  signal: AbortSignal;
  heard(isOutput: boolean): void;
  stop(): void;
}

export function watchSilence({
  signal,
  onSilence,
  onHeard,
  tuning,
}: ModelCallOptions): SilenceWatch {
  const seconds = tuning?.silenceSeconds ?? SILENCE_SECONDS;
  const controller = new AbortController();
  let hasBegun = false;
  let timers: Cancel[] = [];

  function stop(): void {
    for (const cancel of timers) cancel();
  }
  function heard(isOutput: boolean): void {
    onHeard?.();
    hasBegun ||= isOutput;
    const limit = hasBegun ? seconds : seconds * FIRST_OUTPUT_FACTOR;
    const giveUp = (): void =>
      controller.abort(new ModelError('outage', `the model sent nothing for ${limit} s`));

    stop();
    timers = [
      systemClock.after(Math.min(MINUTE_MS, (seconds * SECOND_MS) / 2), () => onSilence?.()),
      systemClock.after(limit * SECOND_MS, giveUp),
    ];
  }

  heard(false);
  return { signal: AbortSignal.any([signal, controller.signal]), heard, stop };
}
