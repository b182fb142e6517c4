/** Starts, kills and restarts the real host in a world, and moves time on around it. */

import { pino } from 'pino';
import { SECOND_MS } from '../../../actors/kernel/limits.ts';
import { must } from '../../../actors/kernel/tables.ts';
import type { ModelFunction } from '../../../host/adapters/models/port.ts';
import type { Agent, AgentDefinition } from '../../../host/control/agents.ts';
import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import type { OperationName, Operations } from '../../../host/operations/index.ts';
import { type Host, openHost } from '../../library/create-host.ts';
import { castModel } from '../cast/model.ts';
import { type Life, newLife } from '../world/clock.ts';
import {
  fileTools,
  hasFiles,
  READ_LOG,
  SAFEGUARDS,
  sharedFiles,
  WRITE_FILE,
} from '../world/files.ts';
import type { Act } from '../world/record.ts';
import { emptyWorkspace, progressTool } from '../world/stand-ins.ts';
import { TRACKER } from '../world/tracker.ts';
import { AGENT, type World } from '../world/world.ts';
import { Network } from './bus.ts';
import { chatPlatform, PLATFORM } from './chat.ts';
import { faultyStore } from './store.ts';
import { watchedTool } from './tools.ts';

type InputOf<N extends OperationName> = Parameters<Operations[N]>[0];

const logger = pino({ level: 'silent' });

/** Whatever could reach a real model, file, command or server is left out. */
function definitionOf(world: World, model: ModelFunction): AgentDefinition {
  const { subject, plan } = world;
  const {
    id: _id,
    model: _model,
    models,
    tools = [],
    checkFunctions: _checkFunctions,
    namedHelpers: _namedHelpers,
    ...rest
  } = subject.agent ?? {};
  const { workspace: _workspace, mcp: _mcp, ...given } = rest as typeof rest & { mcp?: unknown };
  const { checks, digest, outside: _outside, protect: _protect, ...settings } = given;
  const added = [
    progressTool(world),
    ...world.tracker.tools(),
    ...(hasFiles(world) ? fileTools(world) : []),
  ];
  const byName = Object.fromEntries(added.map((tool) => [tool.name, tool]));

  return {
    ...plan.limits,
    ...settings,
    // The simulated people and operators go by these words.
    voice: 'technical',
    ...(checks && { checks: checks.filter((check) => 'tool' in check) }),
    ...(digest && { digest: { ...digest, connector: digest.connector && PLATFORM } }),
    id: AGENT,
    model,
    models: plan.hasSecondVerifier || models?.second_verifier ? { second_verifier: model } : {},
    tools: Array.isArray(tools) ? [...tools, ...added] : { ...tools, ...byName },
  };
}

export class Stage {
  readonly world: World;
  /** What lasts as long as the run: a bus that outlives its hosts, and that bus's worker. */
  readonly #outside: Life;
  readonly #network: Network | undefined;
  #host: Host | undefined;

  constructor(world: World) {
    this.world = world;
    this.#outside = newLife(world.clock);
    if (world.plan.hasSharedBus) this.#network = new Network(world, this.#outside, logger);
  }

  get host(): Host {
    return must(this.#host, 'The host');
  }

  #refit(agent: Agent, life: Life): Agent {
    const { world } = this;
    const files = hasFiles(world) && {
      workspace: sharedFiles(world, life),
      hasWorkspace: true,
      hasOwnWorkspaces: false,
      settings: { ...agent.settings, ...SAFEGUARDS },
    };
    world.settings = files ? files.settings : agent.settings;
    const all = [...agent.implementations.values()];
    world.tools = all.filter(
      ({ name }) => !name.startsWith(TRACKER) && !(files && [WRITE_FILE, READ_LOG].includes(name)),
    );
    const tools = all.map((tool) => [tool.name, watchedTool(world, life, tool)] as const);
    return {
      ...agent,
      implementations: new Map(tools),
      ...(world.plan.hasOwnWorkspaces && {
        workspace: emptyWorkspace(world, life),
        hasOwnWorkspaces: true,
      }),
      ...files,
    };
  }

  async #open(life: Life): Promise<Host> {
    const { world } = this;
    const model = castModel(world, life, () => {
      const crash = world.faults.at('call');
      if (crash) world.crash(crash.downMs);
    });
    const { host } = await openHost(
      {
        data: ':memory:',
        agents: [definitionOf(world, model)],
        connectors: [chatPlatform(world, life)],
        workers: 0,
        logger,
      },
      {
        clock: life.clock,
        ids: world.ids,
        store: faultyStore(world, life),
        bus: (this.#network ?? new Network(world, life, logger)).busFor(life),
        refit: (agent) => this.#refit(agent, life),
      },
    );
    host.subscribe((event) => world.check('onEvent', event));
    return host;
  }

  /** Tries once. Faults strike during recovery too, so the new host may be dead already. */
  async start(): Promise<void> {
    const { world } = this;
    const life = newLife(world.clock);
    world.life = life;
    world.note('host', () => 'starts');

    let [hasMetFault, isOpen] = [false, false];
    await new Promise<void>((resolve, reject) => {
      world.onFault = () => {
        hasMetFault = true;
        resolve();
      };
      life.onDeath(resolve);
      this.#open(life).then(
        (host) => {
          [this.#host, isOpen] = [host, true];
          resolve();
        },
        (error) => (hasMetFault ? life.kill() : reject(error)),
      );
    });

    // A commit that failed is tried again later, so the opening now needs time to pass.
    const isOver = (): boolean => isOpen || life.isOver;
    while (!isOver()) await world.clock.advance(SECOND_MS, isOver);
    world.isServing = !life.isOver;
  }

  /** Whenever the host dies meanwhile, it stays down for its time and then another starts. */
  async advance(ms: number): Promise<void> {
    const { world } = this;
    const isDown = (): boolean => !world.isServing;

    for (let left = ms; !world.violation; ) {
      left = await world.clock.advance(left, isDown);
      if (!isDown() || world.violation) return;
      await world.clock.advance(world.downMs);
      left = Math.max(0, left - world.downMs);
      world.downMs = 0;
      await this.start();
    }
  }

  /** Lets the host close in its own time, as on a deploy. */
  async close(downMs: number): Promise<void> {
    const { world } = this;
    const stop = (): void => world.crash(downMs);
    const isDown = (): boolean => !world.isServing;
    const { life } = world;
    this.host.close().then(
      () => life?.isOver || stop(),
      (error) => world.fail('simulation', `The host could not close: ${messageOf(error)}`),
    );
    while (!isDown()) await world.clock.advance(SECOND_MS, isDown);
  }

  /** Runs an operation, on the record. If the host dies meanwhile, there may be no answer. */
  async attempt<N extends OperationName>(operation: N, input: InputOf<N>): Promise<unknown> {
    const { world } = this;
    const act: Act = { ...world.stamp(), operation, input, isAcknowledged: false };
    world.record.acts.push(act);
    world.check('onAct', act);

    const answer = await (this.host[operation] as (input: unknown) => Promise<unknown>)(input);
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

  async end(): Promise<void> {
    this.world.crash();
    this.#outside.kill();
    await this.world.clock.advance(0);
    this.world.store.close();
  }
}
