/** Which keys an agent may pin under, and which belong to the host. */

import { LIMITS } from '../kernel/limits.ts';
import type { Refusal } from '../kernel/refusal.ts';
import { refuse } from '../kernel/refusal.ts';

const PREFIX = 'commitment:';
export const SERVICES = 'services';

/** A key as a reader would take it: without case, accents, spacing or compatibility forms. */
function undisguised(key: string): string {
  return key
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\s\p{M}\p{C}\p{Default_Ignorable_Code_Point}]/gu, '');
}

export function ordinaryKey(given: string): string | Refusal {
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
export function keyFromWords(text: string, otherwise = 'task'): string {
  const words = text
    .slice(0, 200)
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g) ?? [otherwise];
  return PREFIX + words.slice(0, 5).join('-').slice(0, 60);
}

/** The key itself, or the first numbered form of it that is not taken. */
export function freeKey(wanted: string, isTaken: (key: string) => boolean): string {
  let key = wanted;
  for (let n = 2; isTaken(key); n++)
    key = `${wanted.slice(0, LIMITS.keyCharacters - `-${n}`.length)}-${n}`;
  return key;
}
