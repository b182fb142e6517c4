/** What a plan's commands work on: one real host, or a cluster of them. */

import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import type { OperationName, Operations } from '../../../host/operations/index.ts';
import type { Act } from '../world/record.ts';
import type { World } from '../world/world.ts';

export type InputOf<N extends OperationName> = Parameters<Operations[N]>[0];

export abstract class Stage {
  readonly world: World;

  constructor(world: World) {
    this.world = world;
  }

  abstract start(): Promise<void>;
  /** Moves time on. A host that dies meanwhile stays down for its time, and then another starts. */
  abstract advance(ms: number): Promise<void>;
  abstract crash(downMs: number, host: number): void;
  /** Lets a host close in its own time, as on a deploy. */
  abstract restart(downMs: number, host: number): Promise<void>;
  /** Shows the invariants what is stored. */
  abstract audit(): Promise<void>;
  abstract end(): Promise<void>;
  protected abstract send(act: Act): Promise<unknown>;

  /** Gives what people have just asked for the time that it takes. */
  settle(): Promise<void> {
    return this.advance(0);
  }

  /** Ends any trouble that would last, and gives the hosts time to get over it. */
  async mend(): Promise<void> {}

  /** Runs an operation, on the record. If the host dies meanwhile, there may be no answer. */
  async attempt<N extends OperationName>(operation: N, input: InputOf<N>): Promise<unknown> {
    const { world } = this;
    const act: Act = { ...world.stamp(), operation, input, isAcknowledged: false };
    world.record.acts.push(act);
    world.check('onAct', act);

    const answer = await this.send(act);
    act.isAcknowledged = true;
    world.check('onAcknowledged', act);
    return answer;
  }

  /** For commands, which do not wait, and for which a refusal is as good as any other answer. */
  act<N extends OperationName>(operation: N, input: InputOf<N>, next?: () => void): void {
    this.attempt(operation, input).then(next, (error: unknown) => {
      const isRefusal = error instanceof PinholdError && error.code !== 'invalid_input';
      if (isRefusal) this.world.note('host', () => `refuses: ${error.message}`);
      else this.world.fail('simulation', `${operation} threw: ${messageOf(error)}`);
    });
  }
}
