/** What `run` was asked to do, checked before anything starts. */

import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { z } from 'zod';
import { LIMITS } from '../../../actors/kernel/limits.ts';
import { isRefusal } from '../../../actors/kernel/refusal.ts';
import { fitsBytes } from '../../../actors/kernel/text.ts';
import { futureTime } from '../../../actors/time/future.ts';
import { allowSchema } from '../../../host/adapters/acp/options.ts';
import { splitCommand } from '../../../host/adapters/workspace/argv.ts';
import { messageOf, PinholdError } from '../../../host/kernel/errors.ts';
import { checkFlags, type RawFlags } from '../../config/flags.ts';
import { numeric } from '../../config/schema.ts';
import type { Question } from '../../library/host/ask.ts';

/** Whoever can open the data folder is its operator. */
export const OPERATOR = 'operator';
export const RUN_PREFIX = 'run:';
/** Each task has a conversation of its own, so one id serves for every task's message. */
export const TASK_MESSAGE = 'task';

/** A date, a time or a duration. A bare number is seconds. */
export const timeSchema = z
  .string()
  .trim()
  .transform((text) => (/^\d+(\.\d+)?$/.test(text) ? `${text}s` : text))
  .superRefine((text, context) => {
    const time = futureTime('', text, Date.now());
    if (isRefusal(time)) context.addIssue(time.error.message.replace(/^: /, ''));
  });

const commandSchema = z
  .string()
  .trim()
  .min(1, { abort: true })
  .superRefine((command, context) => {
    try {
      splitCommand(command);
    } catch (error) {
      context.addIssue(messageOf(error));
    }
  });

const termsSchema = z.object({
  check: z.array(commandSchema).max(LIMITS.criteria).optional(),
  protect: z.array(z.string().trim().min(1)).optional(),
  timeout: timeSchema.optional(),
  maxCost: numeric(z.number().positive()).optional(),
  agent: z.string().optional(),
  report: z.string().min(1).optional(),
  acp: commandSchema.optional(),
  allow: z
    .array(z.string())
    .transform((lists) => lists.flatMap((list) => list.split(',')))
    .pipe(allowSchema)
    .optional(),
});

export type Terms = z.output<typeof termsSchema>;

export interface Task extends Terms {
  text: string;
  agent: string;
  folder: string;
}

export function readTerms(flags: RawFlags, text: string): Terms {
  if (text.trim() === '') {
    throw new PinholdError(
      'invalid_input',
      'The task is blank. Say what to do, as in: pinhold run "make the tests pass".',
    );
  }
  if (!fitsBytes(text, LIMITS.messageBytes)) {
    throw new PinholdError('too_large', 'The task is too long. Put it in a file, and name that.');
  }
  return checkFlags(termsSchema, flags);
}

/** The same task in the same folder has the same conversations: one for each time it starts anew. */
export function conversationOf({ text, folder }: Task, round: number): string {
  const place = existsSync(folder) ? realpathSync(folder) : folder;
  const digest = createHash('sha256')
    .update(JSON.stringify([place, text.trim()]))
    .digest('hex');
  return `${RUN_PREFIX}${digest.slice(0, 12)}:${round}`;
}

export function questionOf(task: Task, conversation: string): Question {
  const { text, check = [], protect, timeout, maxCost } = task;
  return {
    id: TASK_MESSAGE,
    conversation,
    from: OPERATOR,
    text,
    commit: {
      checks: check.map((command) => ({ command })),
      protect,
      deadline: timeout,
      trackChanges: true,
      ...(maxCost !== undefined && { allowance: { cost: maxCost } }),
    },
  };
}
