/**
 * The pin rule.
 *
 * A register has three kinds of slot. An agent writes `ordinary` slots through `pin` and `unpin`.
 * `commitment` slots are written by `commitment/project.ts` and by nothing else. The one `service`
 * slot is the host's list of running sub-agents. A slot's kind is stored, never read from its text.
 */

import type { Reads } from '../core/protocols/rows.ts';
import { LIMITS } from '../kernel/limits.ts';
import { type Refusal, refuse } from '../kernel/refusal.ts';
import { fitsBytes, headline } from '../kernel/text.ts';
import type { AgentTransaction } from '../kernel/transaction.ts';

export interface Slot {
  key: string;
  kind: 'ordinary' | 'commitment' | 'service';
  body: string;
}

const PREFIX = 'commitment:';
const SERVICES = 'services';

/** A key as a reader would take it: without case, accents, spacing or compatibility forms. */
function undisguised(key: string): string {
  return key
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\s\p{M}\p{C}\p{Default_Ignorable_Code_Point}]/gu, '');
}

function ordinaryKey(given: string): string | Refusal {
  const plain = undisguised(given);
  if (plain.startsWith(PREFIX)) {
    return refuse(
      'protected_pin',
      'Only the host writes commitment pins. Use commit to open one; it clears when a verifier passes the work.',
    );
  }
  if (plain === SERVICES) {
    return refuse(
      'protected_pin',
      `"${SERVICES}" is the host's list of running sub-agents. Choose another key.`,
    );
  }

  const key = given.trim();
  if (plain === '' || key.length > LIMITS.keyCharacters || /\p{Cc}/u.test(key)) {
    return refuse(
      'invalid_input',
      `key: must be one line of 1 to ${LIMITS.keyCharacters} characters`,
    );
  }
  return key;
}

/** Gives a bare name its prefix. */
export function commitmentKey(given: string): string | Refusal {
  const name = given.trim().replace(/^commitment:\s*/i, '');
  if (!/^[A-Za-z0-9._-]+$/.test(name) || PREFIX.length + name.length > LIMITS.keyCharacters) {
    return refuse(
      'invalid_input',
      `key: must be letters, digits, ".", "_" or "-", at most ${LIMITS.keyCharacters} characters ` +
        'with its prefix, such as "fix-login"',
    );
  }
  return PREFIX + name;
}

/** A key for work that came without one. */
export function keyFromWords(text: string): string {
  const words = text
    .slice(0, 200)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? ['task'];
  return PREFIX + words.slice(0, 5).join('-').slice(0, 60);
}

/** The key itself, or the first numbered form of it that is not taken. */
export function freeKey(wanted: string, isTaken: (key: string) => boolean): string {
  let key = wanted;
  for (let n = 2; isTaken(key); n++)
    key = `${wanted.slice(0, LIMITS.keyCharacters - `-${n}`.length)}-${n}`;
  return key;
}

export function pin(
  tx: AgentTransaction,
  conversation: string,
  given: string,
  body: string,
): { pinned: string } | Refusal {
  const key = ordinaryKey(given);
  if (typeof key !== 'string') return key;
  if (!fitsBytes(body, LIMITS.pinBytes)) {
    return refuse('too_large', `body: must be at most ${LIMITS.pinBytes / 1024} KB. Shorten it.`);
  }

  const before = tx.get('pins', { conversation, key });
  if (!before && tx.count('pins', { conversation, kind: 'ordinary' }) >= LIMITS.ordinaryPins) {
    return refuse('pin_limit', `There are already ${LIMITS.ordinaryPins} pins. Unpin one first.`);
  }
  if (before?.body !== body) {
    tx.put('pins', { conversation, agent: tx.agent, key, kind: 'ordinary', body });
    tx.send('conversation', conversation, { type: 'pin.changed', key });
  }
  return { pinned: key };
}

export function unpin(
  tx: AgentTransaction,
  conversation: string,
  given: string,
): { unpinned: string } | Refusal {
  const key = ordinaryKey(given);
  if (typeof key !== 'string') return key;
  if (!tx.get('pins', { conversation, key, kind: 'ordinary' })) {
    return refuse('not_found', `Nothing is pinned as "${key}". Use a key from your register.`);
  }

  tx.remove('pins', { conversation, key, kind: 'ordinary' });
  tx.send('conversation', conversation, { type: 'pin.dropped', key });
  return { unpinned: key };
}

/** Every slot of one conversation's register, as it is stored now. */
export function readRegister(reads: Reads, conversation: string): Slot[] {
  const slots: Slot[] = reads.find('pins', { conversation });
  const running = reads.find('subagents', { conversation, outcome: null });
  if (running.length === 0) return slots;

  const body = running.map(({ role, label }) => `${role}: ${headline(label)}`).join('\n');
  return [...slots, { key: SERVICES, kind: 'service', body }];
}
