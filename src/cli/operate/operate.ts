/** The shape that every operator's command has: check flags, act on the records, print. */

import { z } from 'zod';
import { PinholdError } from '../../../host/kernel/errors.ts';
import type { CommitmentDetail } from '../../../host/operations/core/commitment-view.ts';
import type { Page } from '../../../host/operations/define/operation.ts';
import { checkFlags } from '../../config/flags.ts';
import { numeric } from '../../config/schema.ts';
import { chooseAgent } from '../../config/setup.ts';
import { printJson, Screen } from '../output/screen.ts';
import { table } from '../output/text.ts';
import type { Handler } from '../shared/define.ts';
import { allOf, type Records, withRecords } from '../shared/records.ts';

export const commonFlags = z.object({
  agent: z.string().optional(),
  by: z.string().trim().min(1).optional(),
  reason: z.string().trim().min(1).default('Decided at the command line.'),
  expectVersion: numeric(z.int().min(1)).optional(),
});

export function operate<Flags, Result>(command: {
  flags: z.ZodType<Flags>;
  act(records: Records, flags: Flags, args: string[]): Promise<Result>;
  show(screen: Screen, result: Result): void;
  /** Whether it sets work going, which takes a running host. */
  startsWork?: boolean;
  /** Whether what it shows has open work, which stands still without one. */
  showsOpenWork?(result: Result): boolean;
}): Handler {
  return async (given, ...args) => {
    const flags = checkFlags(command.flags, given);
    return withRecords(given, async (records, isRunning) => {
      const result = await command.act(records, flags, args.flat());
      if (given.json) {
        printJson(result);
        return 0;
      }
      const screen = new Screen(process.stdout);
      command.show(screen, result);
      if (command.startsWork && !isRunning)
        screen.line(['dim', 'No host is running. The next one to start will act on this.']);
      if (command.showsOpenWork?.(result) && !isRunning)
        screen.line(['yellow', 'No host is running, so open work stands still until one starts.']);
      return 0;
    });
  };
}

export function showTable(screen: Screen, head: string[], rows: string[][], none: string): void {
  if (rows.length === 0) {
    screen.line(none);
    return;
  }
  const [heading = '', ...lines] = table([head, ...rows]);
  screen.line(['dim', heading]);
  for (const line of lines) screen.line(line);
}

/** The one that is named, or else all. */
export async function agentsOf(records: Records, named: string | undefined): Promise<string[]> {
  const ids = (await allOf((after) => records.listAgents({ after }))).map(({ id }) => id);
  return named === undefined ? ids : [chooseAgent(ids, named)];
}

/** The one that is named, or else the default one. */
export async function oneAgent(records: Records, named: string | undefined): Promise<string> {
  return chooseAgent(await agentsOf(records, undefined), named);
}

/** Passes over each agent for which `act` finds nothing, and refuses if that is all of them. */
async function* whereFound<T>(
  records: Records,
  named: string | undefined,
  act: (agent: string) => Promise<T>,
): AsyncGenerator<T, void> {
  const agents = await agentsOf(records, named);
  let absences = 0;
  for (const agent of agents) {
    try {
      yield await act(agent);
    } catch (error) {
      const isAbsent = error instanceof PinholdError && error.code === 'not_found';
      if (!isAbsent || ++absences === agents.length) throw error;
    }
  }
}

/** An id names one record across all agents, so `--agent` is not needed with one. */
export async function withOwner<T>(
  records: Records,
  named: string | undefined,
  act: (agent: string) => Promise<T>,
): Promise<T> {
  for await (const result of whereFound(records, named, act)) return result;
  throw new Error('A host has at least one agent');
}

/** Every page of every agent's list, as one. */
export async function acrossAgents<T>(
  records: Records,
  named: string | undefined,
  list: (agent: string, after: string | undefined) => Promise<Page<T>>,
): Promise<Page<T>> {
  const lists: T[][] = [];
  const whole = (agent: string): Promise<T[]> => allOf((after) => list(agent, after));
  for await (const items of whereFound(records, named, whole)) lists.push(items);
  return { items: lists.flat(), next: null };
}

/** By id, or by a key that only one commitment has. An open one goes before closed ones. */
export async function findCommitment(
  records: Records,
  agent: string | undefined,
  name: string,
): Promise<CommitmentDetail> {
  if (/^c_[a-z0-9]+$/.test(name)) return records.getCommitment({ id: name });

  const { items: all } = await acrossAgents(records, agent, (agent, after) =>
    records.listCommitments({ agent, after }),
  );
  const named = all.filter(({ id, key }) =>
    [id, key, key.replace(/^commitment:/, '')].includes(name),
  );
  const open = named.filter(({ closedAt }) => closedAt === null);
  const [only, ...others] = open.length > 0 ? open : named;
  if (!only) {
    throw new PinholdError(
      'not_found',
      `There is no commitment "${name}". List them with: pinhold commitments`,
    );
  }
  if (others.length > 0) {
    const ids = [only, ...others].slice(-10).map(({ id }) => id);
    throw new PinholdError(
      'invalid_input',
      `Several commitments have the key "${name}". Give one of their ids: ${ids.join(', ')}.`,
    );
  }
  return records.getCommitment({ id: only.id });
}
