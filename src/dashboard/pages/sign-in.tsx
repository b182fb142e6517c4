import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { signIn, signOutReason } from '../data/session.ts';
import icon from '../ui/icon.svg';
import { Notice } from '../ui/parts.tsx';

export function SignIn(): VNode {
  const reason = signOutReason.value;
  const [typed, setTyped] = useState('');

  function submit(event: Event): void {
    event.preventDefault();
    signIn(typed.trim().replace(/^.*#token=|^Bearer +/i, ''));
  }

  return (
    <main class="alone">
      <form class="panel sign-in" onSubmit={submit}>
        <img src={icon} alt="" width={40} height={40} />
        <h1>Sign in to Pinhold</h1>
        <p class="muted">
          Open the link that the host printed when it started, or paste a token. The operator's is{' '}
          <code>PINHOLD_TOKEN</code>, or else in <code>operator-token</code> in the data folder.
        </p>
        {reason && <Notice tone="bad">{reason}</Notice>}
        <div class="field">
          <label for="token">Token</label>
          <input
            id="token"
            type="password"
            autocomplete="current-password"
            required
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </div>
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
