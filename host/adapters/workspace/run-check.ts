import { z } from 'zod';
import { RUN_CHECK } from '../../../actors/core/tools/catalog.ts';
import { readDocument } from '../../../actors/kernel/documents.ts';
import type { Reads } from '../../../actors/kernel/tables.ts';
import { inForce } from '../../../actors/pins/cards.ts';
import { type CommandCheck, describeCheck, isCommand } from '../../../actors/pins/checks.ts';
import { defineTool, runningPrograms, type Tool } from '../tools/port.ts';
import type { CommandResult, Workspace } from './port.ts';
import { digestOf } from './state.ts';

export interface CheckRun {
  check: string;
  passed: boolean;
  /** Digests of the workspace before and after. */
  workspaceHashes: [string, string];
}

/** Of a check that passes, the summary at the end is all that is worth reading. */
const PASSED_CHARACTERS = 1_000;

function commandChecks(reads: Reads, commitment: string): { id?: string; check: CommandCheck }[] {
  const card = readDocument(reads, commitment, 'card');
  const all =
    (card && inForce(card)) ??
    readDocument(reads, commitment, 'request')?.checks.map((check) => ({ check })) ??
    [];
  return all.filter((item): item is { check: CommandCheck } => isCommand(item.check));
}

/** Lets the agent run the operator's command checks, and no other command. */
export function runCheckTool(reads: Reads, workspace: Workspace): Tool {
  const tool = defineTool({
    name: RUN_CHECK,
    description:
      "Run your commitment's command checks as the host will, and see the end of their output. The hashes in the result are for the host.",
    input: z.object({
      id: z.string().nullish().describe('One criterion; leave it out to run them all'),
    }),
    // It runs workspace code, so it may change files; but the host runs it again at will anyway.
    effect: 'idempotent_write',
    // Each command has a time limit of its own.
    timeoutSeconds: 14_400,
    async run({ id }, { commitments, signal, whenHeld }) {
      const all = commitments.flatMap((commitment) =>
        commandChecks(reads, commitment).map((item) => ({ ...item, commitment })),
      );
      const chosen = all.filter((item) => !id || item.id === undefined || item.id === id);
      if (chosen.length === 0) {
        throw new Error(
          `There is no such command check. There are: ${all.map((item) => item.id).join(', ') || 'none'}.`,
        );
      }

      const checks: (CheckRun & CommandResult)[] = [];
      for (const { check, commitment } of chosen) {
        const tree = workspace.of(commitment);
        const before = await digestOf(await tree.scan('content'));
        await whenHeld?.()?.catch(() => {});
        const result = await tree.runCommand(check, signal).catch(() => undefined);
        if (!result) throw new Error('It was interrupted.');
        const workspaceHashes: CheckRun['workspaceHashes'] = [
          before,
          await digestOf(await tree.scan('content')),
        ];
        const passed = result.exitCode === 0;
        const output = passed ? result.output.slice(-PASSED_CHARACTERS) : result.output;
        checks.push({
          check: describeCheck(check),
          passed,
          ...result,
          output,
          workspaceHashes,
        });
      }
      return { checks };
    },
  });
  return runningPrograms(tool);
}
