/**
 * What was typed and not sent. Each draft is kept under the ids of what it is for, lasts as long as
 * the tab, and goes when the token does.
 */

import { token, withStorage } from './session.ts';

export type Draft = Record<string, string | undefined>;

const KEY = 'pinhold.drafts';

const stored = withStorage(() => JSON.parse(sessionStorage.getItem(KEY) ?? 'null'));
let owner: string | null = stored?.owner ?? null;
const drafts = new Map<string, Draft>(stored?.drafts);

function save(): void {
  withStorage(() => sessionStorage.setItem(KEY, JSON.stringify({ owner, drafts: [...drafts] })));
}

token.subscribe((secret) => {
  if (secret === owner) return;
  owner = secret;
  drafts.clear();
  save();
});

export function readDraft(of: string[]): Draft | undefined {
  return drafts.get(JSON.stringify(of));
}

/** An empty one is forgotten. */
export function keepDraft(of: string[], draft: Draft): void {
  if (owner !== null && Object.keys(draft).length > 0) drafts.set(JSON.stringify(of), draft);
  else drafts.delete(JSON.stringify(of));
  save();
}
