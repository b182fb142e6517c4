/** An operator's changes to an agent while it runs. */

import { isCommand } from '../checks.ts';
import type { Attribution } from '../commitment/protocol.ts';
import { must } from '../records.ts';
import { isRefusal, parse, type Refusal, refuse } from '../refusal.ts';
import { mergeOverrides, type Overrides, type Settings, settingsSchema } from '../settings.ts';
import { count } from '../text.ts';
import { checkProblem } from '../tools/check-problem.ts';
import type { Abilities, World } from '../world.ts';

/** What the settings ask for that the agent cannot do, if anything. */
export function settingsProblem(abilities: Abilities, settings: Settings): string | undefined {
  if (!settings.prices && (settings.allowance.cost ?? settings.daily.cost) !== undefined) {
    return 'prices: a cap in money needs the prices of the models. Add them, or cap tokens.';
  }
  if (!abilities.hasWorkspace && (settings.protect.length > 0 || settings.checks.some(isCommand))) {
    return 'workspace: is needed for command checks and protect. Give it a folder.';
  }
  const connector = settings.digest?.connector;
  if (connector !== undefined && !abilities.connectors.includes(connector)) {
    return `digest.connector: there is no "${connector}". There are: ${abilities.connectors.join(', ') || 'none'}.`;
  }
  const problems = settings.checks.map((check) => checkProblem(abilities, check));
  const problem = problems.find(Boolean);
  return problem && `checks: ${problem}`;
}

/** The settings that an agent would have under these overrides. */
function checkedSettings(defined: Abilities, overrides: Overrides): { value: Settings } | Refusal {
  const parsed = parse(settingsSchema, mergeOverrides(defined.settings, overrides));
  if (isRefusal(parsed)) return refuse('invalid_input', `settings: ${parsed.error.message}`);

  const problem = settingsProblem(defined, parsed.value);
  return problem ? refuse('unprocessable', `settings.${problem}`) : parsed;
}

/** Cancels open work, withdraws proposals and discards unsent notices. The history stays. */
export function clearPendingWork(world: World, who: Attribution): { cancelled: string[] } {
  const { agent } = world;
  for (const { id, role } of world.find('deliveries', { agent, closedAt: null })) {
    if (role === 'notice') world.send('delivery', id, { type: 'discarded', ...who });
  }
  for (const { id } of world.find('receipts', { agent, status: 'held' }))
    world.send('call', id, { type: 'abandon' });

  const open = world.find('commitments', { agent, closedAt: null });
  for (const { id, origin, status } of open) {
    world.remove('documents', { owner: origin, kind: 'proposal' });
    world.send('commitment', id, { type: 'cancelled', ...who, quiet: status === 'proposed' });
  }
  return { cancelled: open.map(({ id }) => id) };
}

/** What comes with commitments when an operator turns them on, unless they say otherwise. */
const FULL_DISCIPLINE = { capture: 'enforce', retraction: true } satisfies Overrides;

/**
 * The settings that an agent made at run time starts with. If what its commitments need cannot be
 * set up, it is made all the same, with commitments off, and `problem` says why.
 */
export function startingSettings(
  defined: Abilities,
  given: Overrides,
): { settings: Overrides; problem: string | null } | Refusal {
  const settings = mergeOverrides({ commitments: true, ...FULL_DISCIPLINE }, given);
  const checked = checkedSettings(defined, settings);
  if (!isRefusal(checked)) return { settings, problem: null };

  const without = mergeOverrides(settings, { commitments: false, checks: null, protect: null });
  const { code, message: problem } = checked.error;
  const canDoWithout = code === 'unprocessable' && !isRefusal(checkedSettings(defined, without));
  return canDoWithout ? { settings: without, problem } : checked;
}

export interface AgentChange {
  settings?: Overrides;
  enabled?: boolean;
  /** What becomes of paused work when commitments are turned on. */
  pendingWork?: 'resume' | 'start_fresh';
  version?: number;
  like?: string;
}

/** `defined` is what the agent's definition says, before any override. */
export function configureAgent(
  world: World,
  defined: Abilities,
  { settings: patch, enabled, pendingWork, version, like }: AgentChange,
  who: Attribution,
): { done: true } | Refusal {
  const { agent: id } = world;
  const { context } = must(world.peek('agent', id), 'The agent');
  if (version !== undefined && version !== context.version) {
    return refuse(
      'stale_version',
      `version: agent "${id}" is now at version ${context.version}, not ${version}. Nothing changed.`,
    );
  }

  const wanted = mergeOverrides(context.overrides, patch ?? {});
  const parsed = checkedSettings(defined, wanted);
  if (isRefusal(parsed)) return parsed;

  const isTurningOn = parsed.value.commitments && !world.settings.commitments;
  const overrides = isTurningOn
    ? mergeOverrides({ ...wanted, ...FULL_DISCIPLINE }, patch ?? {})
    : wanted;
  const paused = world.count('commitments', { agent: id, closedAt: null });
  if (isTurningOn && paused > 0 && !pendingWork) {
    return refuse(
      'unprocessable',
      `pendingWork: the agent has ${count(paused, 'paused commitment')}. Say "resume" or "start_fresh".`,
    );
  }

  if (isTurningOn && pendingWork === 'start_fresh') clearPendingWork(world, who);
  if (enabled === false) world.send('agent', id, { type: 'disabled', ...who });
  if (patch || like) world.send('agent', id, { type: 'configured', overrides, like, ...who });
  world.send('agent', id, {
    type: parsed.value.commitments ? 'commitments.on' : 'commitments.off',
  });
  if (enabled) world.send('agent', id, { type: 'enabled', ...who });
  return { done: true };
}
