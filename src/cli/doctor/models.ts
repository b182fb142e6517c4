/** Which trials each configured model takes, and what they add up to. */

import type { Role } from '../../../actors/core/protocols/model.ts';
import { addSpend, NO_SPEND } from '../../../actors/core/tables/accounts.ts';
import { composition, ROLES } from '../../../actors/features/composition.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import { hasOwnModel, modelFor, modelName, noModel } from '../../config/models.ts';
import type { AgentConfig } from '../../config/schema.ts';
import type { Setup } from '../../config/setup.ts';
import { type Check, failWith, pass, type Result, skipped, warn } from './check.ts';
import { judging, working, writing } from './commitment.ts';
import { reading, tokensToTry } from './context.ts';
import { diagnose } from './diagnose.ts';
import { type Candidate, type Scenario, Trial } from './trial.ts';

type Staging = (folder: string) => Scenario;

const VERDICTS = [judging('fail'), judging('pass')];

/** These play in every commitment. Any other role is tried only if it has a model of its own. */
const ALWAYS: Partial<Record<Role, Staging[]>> = {
  agent: [working],
  writer: [writing],
  verifier: VERDICTS,
};

export interface Examination {
  trials: Trial[];
  /** Call it once the trials have ended, or time is up. */
  checks(): Check[];
}

export interface Conditions {
  setup: Setup;
  agent: AgentConfig;
  /** The length of the prompt that tries each model's context. */
  promptTokens?: number;
}

function stagingsOf(role: Role): Staging[] {
  return ALWAYS[composition.roles[role].modelOf ?? role] ?? [working];
}

function judgeUsage({ role, settings: { prices } }: Candidate, trials: Trial[]): Result {
  const spend = trials.map((trial) => trial.spend).reduce(addSpend, NO_SPEND);
  if (spend.estimatedTokens > 0) {
    return warn(
      'The server does not report all its usage, so tokens, cost and their caps rest on estimates.',
      'Turn on usage reporting at the server, or leave room in daily.tokens and allowance.tokens.',
    );
  }
  const price = prices?.[role] ?? prices?.agent;
  if (price && price.cachedInput === undefined && spend.cachedTokens > 0) {
    return warn(
      'Cached tokens are counted at the full price, so cost is overstated.',
      'Add their price: --price INPUT,OUTPUT,CACHED, or cachedInput under prices.',
    );
  }
  return pass('The server reports its tokens.');
}

function rows({ role, name: model }: Candidate, results: Record<string, Result>): Check[] {
  return Object.entries(results).map(([name, result]) => ({ name, role, model, ...result }));
}

/** `heirs` are the roles that use this model for want of their own. */
function examine(
  own: Candidate,
  heirs: Role[],
  folder: string,
  promptTokens?: number,
): Examination {
  const parts = [own.role, ...heirs].flatMap((role) =>
    stagingsOf(role).map((stage) => new Trial({ ...own, role }, stage(folder))),
  );
  const long = new Trial(own, reading(promptTokens ?? tokensToTry(own.model)));
  const trials = [...parts, long];

  function checks(): Check[] {
    const judged = trials.flatMap((trial) => rows(trial.candidate, trial.scenario.judge(trial)));
    if (trials.some(({ answered }) => answered.length > 0)) {
      const connection = pass('It answers.');
      return [
        ...rows(own, { connection }),
        ...judged,
        ...rows(own, { usage: judgeUsage(own, trials) }),
      ];
    }

    // One cause is behind them all, so it is given once.
    const untried = skipped('The model did not answer.');
    return [
      ...rows(own, { connection: diagnose(parts[0] ?? long, 'an answer') }),
      ...judged.map(({ name, role, model }) => ({ name, role, model, ...untried })),
      ...rows(own, { usage: untried }),
    ];
  }
  return { trials, checks };
}

/** One for each model that is set. A model that cannot even be opened has a failure and no trials. */
export function examinations(
  { setup, agent, promptTokens }: Conditions,
  folder: string,
): Examination[] {
  const isSet = (role: Role): boolean => hasOwnModel(setup, agent, role);
  const heirs = ROLES.filter((role) => role !== 'agent' && role in ALWAYS && !isSet(role));

  return ROLES.filter((role) => role === 'agent' || isSet(role)).map((role) => {
    const name = modelName(setup, agent, role);
    try {
      const model = modelFor(setup, agent, role, () => {});
      if (!model || !name) throw noModel();
      const own = { role, name, model, settings: agent };
      return examine(own, role === 'agent' ? heirs : [], folder, promptTokens);
    } catch (error) {
      if (!(error instanceof PinholdError)) throw error;
      const result = failWith(error.message, 'Correct that setting.');
      return { trials: [], checks: () => [{ name: 'connection', role, model: name, ...result }] };
    }
  });
}
