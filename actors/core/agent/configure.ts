/** An operator's changes to an agent while it runs. */

import { z } from 'zod';
import { jsonSchema } from '../../kernel/json.ts';
import { isRefusal, parse, type Refusal, refuse } from '../../kernel/refusal.ts';
import { must } from '../../kernel/tables.ts';
import { count } from '../../kernel/text.ts';
import type { AgentConfig, AgentTransaction } from '../../kernel/transaction.ts';
import { isCommand } from '../../pins/checks.ts';
import { checkProblem } from '../protocols/check-problem.ts';
import type { Attribution } from '../protocols/commitment.ts';
import { askFeatures } from '../protocols/feature.ts';
import { mergeOverrides, type Overrides, type Settings } from '../protocols/settings.ts';
import { dropProposal } from '../tables/proposals.ts';

/** What the settings ask for that the agent cannot do, if anything. */
export function settingsProblem(config: AgentConfig, settings: Settings): string | undefined {
  if (!settings.prices && (settings.allowance.cost ?? settings.daily.cost) !== undefined) {
    return 'prices: a cap in money needs the prices of the models. Add them, or cap tokens.';
  }
  if (!config.hasWorkspace && (settings.protect.length > 0 || settings.checks.some(isCommand))) {
    return 'workspace: is needed for command checks and protect. Give it a folder.';
  }
  const connector = settings.digest?.connector;
  if (connector !== undefined && !config.connectors.includes(connector)) {
    return `digest.connector: there is no "${connector}". There are: ${config.connectors.join(', ') || 'none'}.`;
  }
  const problems = settings.checks.map((check) => checkProblem(config, check));
  const problem = problems.find(Boolean);
  if (problem) return `checks: ${problem}`;
  return askFeatures(config, (feature) => feature.settingsProblem?.(config, settings));
}

/** The settings that an agent would have under these overrides. `read` words what is wrong. */
function checkedSettings(
  defined: AgentConfig,
  overrides: Overrides,
  read: typeof parse,
): { value: Settings } | Refusal {
  const parsed = read(z.object({ settings: defined.composition.settingsSchema }), {
    settings: mergeOverrides(defined.settings, overrides),
  });
  if (isRefusal(parsed)) return refuse('invalid_input', parsed.error.message);

  const { settings: value } = parsed.value;
  const problem = settingsProblem(defined, value);
  return problem ? refuse('unprocessable', `settings.${problem}`) : { value };
}

/** Cancels open work, withdraws proposals and discards unsent notices. The history stays. */
export function clearPendingWork(tx: AgentTransaction, who: Attribution): { cancelled: string[] } {
  const { agent } = tx;
  for (const { id, role } of tx.find('deliveries', { agent, closedAt: null })) {
    if (role === 'notice') tx.send('delivery', id, { type: 'discarded', ...who });
  }
  for (const { id } of tx.find('receipts', { agent, status: 'held' }))
    tx.send('call', id, { type: 'abandon' });

  const open = tx.find('commitments', { agent, closedAt: null });
  for (const { id, origin, status } of open) {
    dropProposal(tx, origin);
    tx.send('commitment', id, { type: 'cancelled', ...who, quiet: status === 'proposed' });
  }
  return { cancelled: open.map(({ id }) => id) };
}

/** What comes with commitments when an operator turns them on, unless they say otherwise. */
function withCommitments({ composition }: AgentConfig): Overrides {
  return Object.assign(
    { retraction: true },
    ...composition.features.map((feature) => feature.withCommitments),
  );
}

/**
 * The settings that an agent made at run time starts with. If what its commitments need cannot be
 * set up, it is made all the same, with commitments off, and `problem` says why.
 */
export function startingSettings(
  defined: AgentConfig,
  given: Overrides,
  read: typeof parse,
): { settings: Overrides; problem: string | null } | Refusal {
  const settings = mergeOverrides({ commitments: true, ...withCommitments(defined) }, given);
  const checked = checkedSettings(defined, settings, read);
  if (!isRefusal(checked)) return { settings, problem: null };

  const without = mergeOverrides(settings, { commitments: false, checks: null, protect: null });
  const { code, message: problem } = checked.error;
  const canDoWithout =
    code === 'unprocessable' && !isRefusal(checkedSettings(defined, without, read));
  return canDoWithout ? { settings: without, problem } : checked;
}

export const changeSchema = z.object({
  /** Any part of the settings. A `null` puts that setting back to what the definition says. */
  settings: z.record(z.string(), jsonSchema).optional(),
  enabled: z.boolean().optional(),
  /** Needed to turn commitments on while some are paused. */
  pendingWork: z.enum(['resume', 'start_fresh']).optional(),
  keepSettings: z
    .boolean()
    .optional()
    .describe('Turning commitments on otherwise sets capture to enforce, and retraction on'),
  version: z.int().min(1).optional(),
});

export type AgentChange = z.output<typeof changeSchema> & { like?: string };

/** `defined` is what the agent's definition says, before any override. Gives the settings that it set. */
export function configureAgent(
  tx: AgentTransaction,
  defined: AgentConfig,
  { settings: patch, enabled, pendingWork, keepSettings, version, like }: AgentChange,
  who: Attribution,
  read: typeof parse = parse,
): { settings: Overrides | undefined } | Refusal {
  const { agent: id } = tx;
  const { context } = must(tx.peek('agent', id), 'The agent');
  if (version !== undefined && version !== context.version) {
    return refuse(
      'stale_version',
      `version: agent "${id}" is now at version ${context.version}, not ${version}. Nothing changed.`,
    );
  }

  const wanted = mergeOverrides(context.overrides, patch ?? {});
  const parsed = checkedSettings(defined, wanted, read);
  if (isRefusal(parsed)) return parsed;

  const isTurningOn = parsed.value.commitments && !tx.settings.commitments;
  const implied = isTurningOn && !keepSettings ? withCommitments(defined) : {};
  const overrides = mergeOverrides({ ...wanted, ...implied }, patch ?? {});
  const paused = tx.count('commitments', { agent: id, closedAt: null });
  if (isTurningOn && paused > 0 && !pendingWork) {
    return refuse(
      'unprocessable',
      `pendingWork: the agent has ${count(paused, 'paused commitment')}. Say "resume" or "start_fresh".`,
    );
  }

  if (isTurningOn && pendingWork === 'start_fresh') clearPendingWork(tx, who);
  if (enabled === false) tx.send('agent', id, { type: 'disabled', ...who });
  if (patch || like) tx.send('agent', id, { type: 'configured', overrides, like, ...who });
  tx.send('agent', id, {
    type: parsed.value.commitments ? 'commitments.on' : 'commitments.off',
  });
  if (enabled) tx.send('agent', id, { type: 'enabled', ...who });
  return { settings: patch && { ...implied, ...patch } };
}
