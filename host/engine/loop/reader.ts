import { HOST } from '../../../actors/core/agent/block.ts';
import type { Composition } from '../../../actors/core/protocols/feature.ts';
import {
  type Overrides,
  overridden,
  type Settings,
} from '../../../actors/core/protocols/settings.ts';
import { extended } from '../../../actors/kernel/extended.ts';
import type { Range } from '../../../actors/kernel/tables.ts';
import type {
  ActorKind,
  ActorView,
  AgentConfig,
  AgentReader,
} from '../../../actors/kernel/transaction.ts';
import type { Store } from '../../record/port.ts';
import type { AllTables, Fields, TableName } from '../../record/tables.ts';
import type { Actor, ActorCache, Unreadable } from './actor-cache.ts';

const merged = new WeakMap<Overrides, Settings>();

export interface Sources {
  store: Store;
  actors: ActorCache;
  /** Set while no effect will be started: the host is closing, or only recording decisions. */
  isParked: boolean;
}

/**
 * One agent's state as it is stored. Effects and operations read through this between steps. It shows
 * nothing of another agent, which may be on another host, and of the whole host only the stop.
 */
export class StoredAgent implements AgentReader {
  readonly agent: string;
  readonly now: number;
  readonly composition: Composition;
  readonly #defined: Settings;
  readonly voiceFunction: AgentConfig['voiceFunction'];
  readonly tools: AgentConfig['tools'];
  readonly checkFunctions: AgentConfig['checkFunctions'];
  readonly namedHelpers: AgentConfig['namedHelpers'];
  readonly hasWorkspace: boolean;
  readonly readWorkspaceRules: AgentConfig['readWorkspaceRules'];
  readonly hasOwnWorkspaces: boolean;
  readonly connectors: readonly string[];
  readonly commandProblem: AgentConfig['commandProblem'];
  readonly hasSecondVerifier: boolean;
  readonly hasModel: boolean;
  readonly handoff: AgentConfig['handoff'];
  readonly contextTokens: AgentConfig['contextTokens'];
  protected readonly sources: Sources;

  constructor(sources: Sources, agent: string, config: AgentConfig, now: number) {
    this.sources = sources;
    this.agent = agent;
    this.now = now;
    this.composition = config.composition;
    this.#defined = config.settings;
    this.hasOwnWorkspaces = config.hasOwnWorkspaces;
    this.connectors = config.connectors;
    this.commandProblem = config.commandProblem;
    this.voiceFunction = config.voiceFunction;
    this.tools = config.tools;
    this.checkFunctions = config.checkFunctions;
    this.namedHelpers = config.namedHelpers;
    this.hasWorkspace = config.hasWorkspace;
    this.readWorkspaceRules = config.readWorkspaceRules;
    this.hasSecondVerifier = config.hasSecondVerifier;
    this.hasModel = config.hasModel;
    this.handoff = config.handoff;
    this.contextTokens = config.contextTokens;
  }

  /** The definition's settings under the agent's overrides, which a step may itself change. */
  get settings(): Settings {
    const overrides = this.peek('agent', this.agent)?.context.overrides;
    if (!overrides) return this.#defined;

    let settings = merged.get(overrides);
    if (!settings) {
      settings = overridden(this.composition.settingsSchema, this.#defined, overrides);
      merged.set(overrides, settings);
    }
    return settings;
  }

  /** A row or filter, kept to this agent. */
  protected own(fields: object): Fields {
    const isOwn = (fields as Fields).agent === this.agent;
    return isOwn ? (fields as Fields) : extended(fields as Fields, { agent: this.agent });
  }

  // Rows are sifted once they are read. In a filter, the agent could lead SQLite to a worse index.
  readonly #maySee = (row: AllTables[TableName]): boolean => {
    const owner = (row as Fields).agent ?? (row as Fields).id;
    return owner === this.agent || (owner === HOST && 'kind' in row && row.kind === 'stop');
  };

  get<N extends TableName>(table: N, where: Partial<AllTables[N]>): AllTables[N] | undefined {
    const row = this.sources.store.get(table, where);
    return row && this.#maySee(row) ? row : undefined;
  }

  find<N extends TableName>(table: N, where: Partial<AllTables[N]>, range?: Range): AllTables[N][] {
    const rows = this.sources.store.find(table, where, range);
    return rows.every(this.#maySee) ? rows : rows.filter(this.#maySee);
  }

  count<N extends TableName>(table: N, where: Partial<AllTables[N]>): number {
    return this.sources.store.count(table, this.own(where) as typeof where);
  }

  protected load(id: string): Actor | Unreadable | undefined {
    const actor = this.sources.actors.load(id);
    return actor?.agent === this.agent ? actor : undefined;
  }

  peek<K extends ActorKind>(kind: K, id: string): ActorView<K> | undefined {
    const actor = this.load(id);
    const fits = actor && 'snapshot' in actor && actor.kind === kind;
    return fits ? (actor.snapshot as unknown as ActorView<K>) : undefined;
  }
}
