import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { signIn, signOutReason } from '../data/session.ts';
import { blanksIn, type Field, Fields, type Values } from '../ui/fields.tsx';
import icon from '../ui/icon.svg';
import { NO_PROBLEMS } from '../ui/problems.ts';

const FIELDS: Field[] = [{ name: 'token', label: 'Token', type: 'secret', required: true }];

export function SignIn(): VNode {
  const reason = signOutReason.value;
  const [typed, setTyped] = useState<Values>({});
  const [problems, setProblems] = useState(
    reason ? { ...NO_PROBLEMS, byField: { token: reason } } : NO_PROBLEMS,
  );

  function submit(event: Event): void {
    event.preventDefault();
    const secret = typed.token?.trim().replace(/^.*#token=|^Bearer +/i, '');
    if (secret) signIn(secret);
    else setProblems(blanksIn(event.currentTarget as HTMLFormElement, FIELDS, typed));
  }

  return (
    <main class="alone">
      <form class="panel sign-in" noValidate onSubmit={submit}>
        <img src={icon} alt="" width={40} height={40} />
        <h1>Sign in to Pinhold</h1>
        <p class="muted">
          Open the link that the host printed when it started, or paste a token. The operator's is{' '}
          <code>PINHOLD_TOKEN</code>, or else in <code>operator-token</code> in the data folder.
        </p>
        <Fields fields={FIELDS} typed={typed} problems={problems} onChange={setTyped} />
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
