/**
 * Bounded spend. Every model call that no person is waiting on is charged, before it starts, to
 * each of its turn's accounts, and does not start if one of them is empty.
 *
 * A commitment has an account. Work that a commitment's turns give rise to is charged to it too.
 * Background work outside any commitment shares one account per message from a person.
 */

import { DAY_MS } from '../../kernel/limits.ts';
import type { Reads } from '../../kernel/tables.ts';
import { must } from '../../kernel/tables.ts';
import type { AgentReader, AgentTransaction } from '../../kernel/transaction.ts';
import type { Role, TokenUsage } from '../protocols/model.ts';
import { type Amounts, MEASURES, type Spend, type UsageRow } from '../protocols/rows.ts';
import type { Settings } from '../protocols/settings.ts';

const OWNER = Symbol();

declare module '../../kernel/tables.ts' {
  interface Tables {
    accounts: Table<Account, typeof OWNER>;
    usage: Table<UsageRow, typeof OWNER>;
  }
}

export interface Account {
  agent: string;
  id: string;
  limit: Partial<Amounts>;
  used: Amounts;
  /** Calls that the running attempt has set aside and not yet made. */
  reserved: number;
  /** How many of the tokens used were estimated. */
  estimatedTokens: number;
}

type Charge = Partial<Amounts & Pick<Account, 'estimatedTokens'>>;

/** What Anthropic and OpenAI charge for a write to their default cache, as a multiple of input. */
const CACHE_WRITE_RATE = 1.25;

export const NO_SPEND: Spend = {
  calls: 0,
  inputTokens: 0,
  outputTokens: 0,
  cachedTokens: 0,
  cacheWriteTokens: 0,
  estimatedTokens: 0,
  cost: 0,
};

const NOTHING: Amounts = { attempts: 0, calls: 0, tokens: 0, cost: 0 };

export function addSpend(a: Spend, b: Spend): Spend {
  return {
    calls: a.calls + b.calls,
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
    estimatedTokens: a.estimatedTokens + b.estimatedTokens,
    cost: a.cost + b.cost,
  };
}

export function costOf(
  { prices }: Pick<Settings, 'prices'>,
  role: Role,
  usage: TokenUsage,
): number {
  if (!prices) return 0;
  const price = prices[role] ?? prices.agent;
  const { input, output, cachedInput = input, cacheWrite = input * CACHE_WRITE_RATE } = price;

  const read = Math.min(usage.cachedTokens, usage.inputTokens);
  const written = Math.min(usage.cacheWriteTokens, usage.inputTokens - read);
  const fresh = usage.inputTokens - read - written;
  const ofInput = fresh * input + read * cachedInput + written * cacheWrite;
  return (ofInput + usage.outputTokens * output) / 1_000_000;
}

/** Leaves an account that exists as it is. */
export function openAccount(tx: AgentTransaction, id: string, limit: Partial<Amounts>): void {
  if (tx.count('accounts', { id }) === 0)
    tx.table('accounts', OWNER).put({ id, limit, used: NOTHING, reserved: 0, estimatedTokens: 0 });
}

export function closeAccount(tx: AgentTransaction, id: string): void {
  tx.table('accounts', OWNER).remove({ id });
}

export function forgetSpend(tx: AgentTransaction, turn: string): void {
  tx.table('usage', OWNER).remove({ turn });
}

export function readAccount(reads: Reads, id: string): Account {
  return must(reads.get('accounts', { id }), `Account ${id}`);
}

export function setLimit(tx: AgentTransaction, id: string, limit: Account['limit']): void {
  tx.table('accounts', OWNER).patch({ id }, { limit });
}

/** Adds to what a turn has used, for reports. */
export function recordSpend(
  tx: AgentTransaction,
  { id: turn, role }: { id: string; role: Role },
  spend: Spend,
): void {
  const before = tx.get('usage', { turn });
  const total = addSpend(before ?? NO_SPEND, spend);
  tx.table('usage', OWNER).put({ turn, role, at: before?.at ?? tx.now, ...total });
}

/** The first of `measures` that any of the accounts has used up. */
export function exhausted(
  reads: Reads,
  accounts: readonly string[],
  measures: readonly (keyof Amounts)[],
): keyof Amounts | undefined {
  for (const id of accounts) {
    const { limit, used } = readAccount(reads, id);
    const spent = measures.find((measure) => used[measure] >= (limit[measure] ?? Infinity));
    if (spent) return spent;
  }
  return undefined;
}

/** What stops a commitment's next attempt, if anything. Its sponsors pay for calls, not attempts. */
export function shortfall(
  reads: Reads,
  { id, sponsors }: { id: string; sponsors: readonly string[] },
): keyof Amounts | undefined {
  return (
    exhausted(reads, [id], MEASURES) ?? exhausted(reads, sponsors, ['calls', 'tokens', 'cost'])
  );
}

export function charge(tx: AgentTransaction, accounts: readonly string[], amounts: Charge): void {
  const { attempts = 0, calls = 0, tokens = 0, cost = 0, estimatedTokens: estimated = 0 } = amounts;
  for (const id of accounts) {
    const { used, reserved, estimatedTokens } = readAccount(tx, id);
    tx.table('accounts', OWNER).patch(
      { id },
      {
        reserved: Math.max(0, reserved - calls),
        estimatedTokens: estimatedTokens + estimated,
        used: {
          attempts: used.attempts + attempts,
          calls: used.calls + calls,
          tokens: used.tokens + tokens,
          cost: used.cost + cost,
        },
      },
    );
  }
}

/** As many of `wanted` calls as the account can still pay for. */
export function affordableCalls(reads: Reads, id: string, wanted: number): number {
  const { limit, used } = readAccount(reads, id);
  return Math.min(wanted, (limit.calls ?? Infinity) - used.calls);
}

/** Sets aside up to `wanted` calls for an attempt, and says how many that came to. */
export function reserve(tx: AgentTransaction, id: string, wanted: number): number {
  const reserved = affordableCalls(tx, id, wanted);
  tx.table('accounts', OWNER).patch({ id }, { reserved });
  return reserved;
}

/** Only a clean settlement returns the calls that an attempt did not make. */
export function release(tx: AgentTransaction, id: string, clean: boolean): void {
  if (clean) tx.table('accounts', OWNER).patch({ id }, { reserved: 0 });
  else charge(tx, [id], { calls: readAccount(tx, id).reserved });
}

export function dayAccount({ agent, now }: AgentReader): string {
  return `${agent}/day/${Math.floor(now / DAY_MS)}`;
}

/** Whether a model left some of the account's tokens unreported. */
export function isEstimate(reads: Reads, id: string): boolean {
  return Boolean(reads.get('accounts', { id })?.estimatedTokens);
}

/** When the daily cap starts afresh. */
export function nextUtcMidnight(now: number): number {
  return (Math.floor(now / DAY_MS) + 1) * DAY_MS;
}

export function chargeDay(tx: AgentTransaction, amounts: Charge): void {
  const id = dayAccount(tx);
  openAccount(tx, id, {});
  charge(tx, [id], amounts);
}

/** Read against the settings of the moment, so that a raised cap takes effect the same day. */
export function isDaySpent(reader: AgentReader): boolean {
  const { tokens = Infinity, cost = Infinity } = reader.settings.daily;
  if (tokens === Infinity && cost === Infinity) return false;
  const used = reader.get('accounts', { id: dayAccount(reader) })?.used ?? NOTHING;
  return used.tokens >= tokens || used.cost >= cost;
}
