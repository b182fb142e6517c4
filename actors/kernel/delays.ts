/**
 * What a delay means when the machine sleeps or its clock is set. A plain delay ends at a time by the
 * calendar, whatever happens meanwhile.
 */

/**
 * A `pause` is never made longer by a clock that is set back. Nor is a `limit`, which also leaves out
 * the time that the host did not live through.
 */
export type DelayKind = 'pause' | 'limit';

function marking(kind: DelayKind): <Args>(ms: (args: Args) => number) => (args: Args) => number {
  return (ms) => Object.assign((args: Parameters<typeof ms>[0]) => ms(args), { kind });
}

/** A wait before the next try or look. */
export const pause = marking('pause');

/** The time that something is given to do its work. */
export const timeLimit = marking('limit');

export function kindOfDelay(delay: unknown): DelayKind | null {
  return (delay as { kind?: DelayKind }).kind ?? null;
}
