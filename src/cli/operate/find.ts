/** Finds whose records a command is about, since `--agent` may be left out. */

import { LIMITS } from '../../../actors/kernel/limits.ts';
import { PinholdError } from '../../../host/kernel/errors.ts';
import type { CommitmentDetail } from '../../../host/operations/core/commitment-shapes.ts';
import type { Fields } from '../../../host/operations/define/command.ts';
import type { Operation } from '../../../host/operations/define/operation.ts';
import type { Page } from '../../../host/operations/define/route.ts';
import { allOf, pathFields } from '../../../host/operations/define/route.ts';
import type { Answer, OperationName } from '../../../host/operations/index.ts';
import { operations } from '../../../host/operations/index.ts';
import { chooseAgent } from '../../config/setup.ts';
import type { Records } from '../shared/records.ts';

/** The one that is named, or else all. */
export async function agentsOf(records: Records, named: string | undefined): Promise<string[]> {
  const ids = (await allOf((after) => records.listAgents({ after }))).map(({ id }) => id);
  return named === undefined ? ids : [chooseAgent(ids, named)];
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

/** By id, or by a key that only one commitment has. An open one goes before closed ones. */
async function findCommitment(
  records: Records,
  agent: string | undefined,
  name: string,
): Promise<CommitmentDetail> {
  if (/^c_[a-z0-9]+$/.test(name)) return records.getCommitment({ id: name });

  const { items: all } = await callerOf(records, agent)('listCommitments', {});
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

export type Call = <Name extends OperationName>(name: Name, input: Fields) => Promise<Answer<Name>>;

/** Calls operations with what a person leaves out: the agent, a commitment's id, and later pages. */
export function callerOf(records: Records, named: string | undefined): Call {
  async function call(name: OperationName, input: Fields): Promise<unknown> {
    const operation: Operation = operations[name];
    const { shape } = operation.input;
    const once = (more: Fields) => records[name]({ ...input, ...more } as never);
    const whole = async (more: Fields): Promise<unknown> => {
      if (!shape.after) return once(more);
      const page = (after?: string) => once({ ...more, after, limit: LIMITS.pageItems });
      return { items: await allOf(page as () => Promise<Page<unknown>>), next: null };
    };

    if (operation.path.startsWith('/api/commitments/{id}')) {
      const { id, version } = await findCommitment(records, named, String(input.id));
      return whole({ id, ...(shape.version && { version: input.version ?? version }) });
    }
    if (!shape.agent || input.agent !== undefined) return whole({});

    const inPath = pathFields(operation);
    const answers = whereFound(records, named, (agent) => whole({ agent }));
    if (shape.after && inPath.length === 1) {
      const pages: Page<unknown>[] = [];
      for await (const page of answers) pages.push(page as Page<unknown>);
      return { items: pages.flatMap(({ items }) => items), next: null };
    }
    // An id names one record across all agents.
    if (inPath.includes('id')) for await (const found of answers) return found;
    return whole({ agent: chooseAgent(await agentsOf(records, undefined), named) });
  }
  return call as Call;
}
