/** One model in one part, on an agent of its own, so that no failure stands in another's way. */

import type { ModelFailure, ModelRequest, Role } from '../../../actors/core/protocols/model.ts';
import type { Spend } from '../../../actors/core/protocols/rows.ts';
import type { SettingsInput } from '../../../actors/core/protocols/settings.ts';
import { addSpend, NO_SPEND } from '../../../actors/core/tables/accounts.ts';
import {
  callModel,
  ModelError,
  type ModelFunction,
  tuned,
} from '../../../host/adapters/models/port.ts';
import type { AgentDefinition } from '../../../host/control/agents.ts';
import type { LiveEvent } from '../../../host/engine/observers.ts';
import { deferred } from '../../../host/kernel/ports.ts';
import type { Question } from '../../library/host/ask.ts';
import type { Result } from './check.ts';

/** A configured model, and the role that it is tried for. */
export interface Candidate {
  role: Role;
  name: string;
  model: ModelFunction;
  settings: Pick<SettingsInput, 'turn' | 'prices'>;
}

export interface Scenario {
  /** The part that the candidate plays. `others` plays the rest from a script. */
  part: 'agent' | 'writer' | 'verifier';
  others?: ModelFunction;
  workspace?: string;
  question: Pick<Question, 'text' | 'card' | 'commit'>;
  /** Replaces parts of the host's request. */
  prompt?: Partial<ModelRequest>;
  /** By the name of each check. */
  judge(trial: Trial): Record<string, Result>;
}

/** Enough for the task with a mistake or two, and a bound on what a model that loops can spend. */
const CALLS = { agent: 6, review: 4 };

/** One retry tells a hiccup from an outage. */
const TRIES = 2;

const PRODUCTS = { agent: undefined, writer: 'card', verifier: 'verdict' };

const SILENT: ModelFunction = () => new Promise(() => {});

export class Trial {
  readonly candidate: Candidate;
  readonly scenario: Scenario;
  readonly #ending = deferred<void>();
  /** Resolves once the candidate has played its part, or cannot. */
  readonly ended: Promise<void> = this.#ending.promise;
  isOver = false;

  /** The calls that were answered. */
  readonly answered: { request: ModelRequest; text: string; isCutOff: boolean }[] = [];
  /** Set while the latest call has failed. */
  failure: ModelFailure | undefined;
  spend: Spend = NO_SPEND;

  readonly #events: LiveEvent[] = [];
  #failures = 0;

  constructor(candidate: Candidate, scenario: Scenario) {
    this.candidate = candidate;
    this.scenario = scenario;
  }

  #end(): void {
    this.isOver = true;
    this.#ending.resolve();
  }

  readonly #play: ModelFunction = async (given, options) => {
    if (this.isOver) return SILENT(given, options);

    const request = { ...given, ...this.scenario.prompt };
    const callId = String(this.answered.length);
    const outcome = await callModel(this.candidate.model, request, { ...options, callId });
    if ('reply' in outcome) {
      const { text, finish } = outcome.reply;
      this.answered.push({ request, text, isCutOff: finish === 'length' });
      this.failure = undefined;
      return outcome.reply;
    }

    const { kind, message, retryAfterMs } = outcome.failure;
    this.failure = outcome.failure;
    const mayPass = kind === 'outage' || kind === 'rate_limit';
    if (!mayPass || ++this.#failures >= TRIES) this.#end();
    throw new ModelError(kind, message, { retryAfterMs });
  };

  definition(id: string): AgentDefinition {
    const { part, others = SILENT, workspace } = this.scenario;
    const { turn, prices } = this.candidate.settings;
    const own = tuned(this.#play, { contextTokens: this.candidate.model.contextTokens });
    const playing = (role: Role): ModelFunction => (role === part ? own : others);
    return {
      id,
      workspace,
      model: playing('agent'),
      models: { writer: playing('writer'), verifier: playing('verifier'), helper: SILENT },
      turn: { ...turn, calls: CALLS.agent },
      review: { calls: CALLS.review },
      prices: prices && { agent: prices[this.candidate.role] ?? prices.agent },
    };
  }

  see(event: LiveEvent): void {
    if ('role' in event && event.role !== this.scenario.part) return;
    this.#events.push(event);
    if (event.type === 'spend') this.spend = addSpend(this.spend, event.spend);

    // A turn that delivers is over only once the host has made a card or a verdict of it.
    const hasStopped = event.type === 'turn.ended' && event.ending !== 'delivered';
    if (hasStopped || event.type === PRODUCTS[this.scenario.part]) this.#end();
  }

  events<Type extends LiveEvent['type']>(type: Type): Extract<LiveEvent, { type: Type }>[] {
    return this.#events.filter(
      (event): event is Extract<LiveEvent, { type: Type }> => event.type === type,
    );
  }
}
