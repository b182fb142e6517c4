import { z } from 'zod';

export const reminderSettings = z
  .strictObject({
    /** Whether the agent can set new ones. Those that are set go on. */
    enabled: z.boolean().default(true),
    /** Open reminders and tasks of one person. */
    perPerson: z.int().min(1).max(1_000).default(50),
    /** How often one person's tasks may run in a day, all told. Each run has an allowance of its own. */
    tasksPerDay: z.int().min(0).max(100).default(12),
  })
  .prefault({});
