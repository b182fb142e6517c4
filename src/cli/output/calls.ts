/** What a tool call is about, and what came of it. */

import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import type { Json } from '../../../actors/kernel/json.ts';
import { headline } from '../../../actors/kernel/text.ts';
import { attempt } from '../../../host/adapters/workspace/tree.ts';
import { decode } from '../../../host/kernel/decode.ts';
import type { ReceiptItem } from '../../../host/operations/core/commitment-shapes.ts';
import { showDiff, showTail } from './excerpts.ts';
import type { Screen } from './screen.ts';

const TAIL_LINES = 8;
const DIFFED_BYTES = 512 * 1024;

const edit = z.object({ oldText: z.string(), newText: z.string() });
const write = z.object({ path: z.string(), content: z.string() });
const command = z.object({
  check: z.string().optional(),
  exitCode: z.number().nullable(),
  output: z.string(),
});
const commands = z.union([
  command.transform((one) => [one]),
  z.object({ checks: z.array(command) }).transform(({ checks }) => checks),
]);

/** The argument that says what a call is about, or else all of them. */
export function subjectOf(args: Json): string {
  if (typeof args !== 'object' || args === null || Array.isArray(args)) return JSON.stringify(args);
  const { from, to } = args;
  if (typeof from === 'string' && typeof to === 'string') return `${from} → ${to}`;
  const subject = args.command ?? args.path ?? args.key;
  if (typeof subject === 'string') return subject;
  return Object.keys(args).length > 0 ? JSON.stringify(args) : '';
}

/** What a `write_file` is about to replace. It is shown only if the tool then allows the path. */
export function replacedText(
  folder: string | undefined,
  name: string,
  args: Json,
): string | undefined {
  const given = name === 'write_file' ? write.safeParse(args).data?.path : undefined;
  if (folder === undefined || given === undefined || given.includes('\0')) return undefined;

  const path = resolve(folder, given);
  return attempt(() => {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= DIFFED_BYTES
      ? decode(readFileSync(path)).text
      : undefined;
  });
}

export function showReceipt(
  screen: Screen,
  { tool, args, result }: ReceiptItem,
  replaced = '',
): void {
  const edited = tool === 'edit_file' && edit.safeParse(args).data;
  if (edited) showDiff(screen, edited.oldText, edited.newText);
  const written = tool === 'write_file' && write.safeParse(args).data;
  if (written) showDiff(screen, replaced, written.content);

  for (const { check, exitCode, output } of commands.safeParse(result).data ?? []) {
    showTail(screen, output, TAIL_LINES);
    const ending = exitCode === null ? 'no exit code' : `exit ${exitCode}`;
    const about = check ? ` (checks that ${headline(check, 120)})` : '';
    screen.line(['dim', '    └ '], [exitCode === 0 ? 'green' : 'red', ending], ['dim', about]);
  }
}
