import type { Wordings } from '../../core/protocols/notices.ts';
import { headline } from '../../kernel/text.ts';

export interface RunnerNotices {
  uncommitted_changes: Record<never, never>;
  /** The reply of `ask` while a runner waits for an approver. */
  awaiting_permission: { call: string; title: string; action: string };
}

export const wordings: Wordings<RunnerNotices> = {
  uncommitted_changes: {
    technical: () =>
      'The agent says that it changed files without committing to the work, so nothing will verify that.',
    plain: () => 'I changed some files, and nobody has checked those changes.',
  },
  awaiting_permission: {
    technical: ({ call, title, action }) =>
      `The agent asks permission for "${headline(title)}" (${action}). An approver must approve or deny ${call}.`,
    plain: ({ title }) => `I'm waiting for approval for "${headline(title)}".`,
  },
};
