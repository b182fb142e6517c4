/** The token that this browser signs its requests with. It is never a cookie, so no other site can use it. */

import { signal } from '@preact/signals';

const KEY = 'pinhold.token';

/** Where storage is forbidden, the session lasts as long as the page. */
export function withStorage<T>(use: (storage: Storage) => T): T | null {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const stored = (): string | null => withStorage((storage) => storage.getItem(KEY));

export const token = signal(stored());

/** Why the last session ended, if the person did not end it. */
export const signOutReason = signal<string | null>(null);

export function signIn(secret: string): void {
  withStorage((storage) => storage.setItem(KEY, secret));
  signOutReason.value = null;
  token.value = secret;
}

export function signOut(reason: string | null): void {
  withStorage((storage) => storage.removeItem(KEY));
  signOutReason.value = reason;
  token.value = null;
}

/** Takes the token out of the address, so that it is not copied with a link to the page. */
export function followSignInLink(): void {
  if (!location.hash.startsWith('#token=')) return;
  const secret = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token');
  location.replace('#/');
  if (secret) signIn(secret.trim());
}

addEventListener('storage', () => {
  token.value = stored();
});
