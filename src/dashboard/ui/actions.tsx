/**
 * Decisions. Each asks in a dialog, and is made on what the page showed when the dialog opened: the
 * page goes on updating behind it, and the host refuses the decision if the work has moved on.
 */

import { signal } from '@preact/signals';
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { hasCode } from '../data/api.ts';
import { keepDraft, readDraft } from '../data/drafts.ts';
import { useQuery } from '../data/query.ts';
import { useViewer } from '../data/viewer.ts';
import { Ending, type Work } from './ending.tsx';
import { blanksIn, type Field, Fields, REASON, shownOf, type Values, valuesOf } from './fields.tsx';
import { Notice } from './parts.tsx';
import { NO_PROBLEMS, placeProblems } from './problems.ts';
import { prose } from './prose.ts';
import { Explain } from './term.tsx';

export interface Action {
  label: string;
  /** On the dialog's button, if not the label. */
  submit?: string;
  /** The ids of what it is done to. A draft comes back only for the same label and ids. */
  of: string[];
  /** The same, in words. */
  subject: string;
  /** What will happen. */
  about?: ComponentChildren;
  look?: 'primary' | 'danger';
  operatorOnly?: boolean;
  /** Default: only a reason. */
  fields?: Field[];
  /** The open work that it would end, if not always then `when` the fields say so. */
  ends?: { work(): Promise<Work[]>; when?(values: Values): boolean };
  /** Said once it has worked, unless `run` gives other words. */
  done: string;
  run(values: Values): Promise<unknown>;
}

const TOAST_MS = 6_000;

const asked = signal<Action | null>(null);
const toast = signal<{ text: string } | null>(null);

/** The one draft that comes back unasked: that of a conflict, if its dialog is the next to open. */
let retrying: string | undefined;

function ask(action: Action | null): void {
  asked.value = action;
}

function announce(text: string): void {
  toast.value = { text };
}

/** The buttons of those that this token may take. */
export function Actions({ of }: { of: (Action | false)[] }): VNode {
  const { readOnly, isOperator } = useViewer().caller;
  const allowed = of.filter(
    (action): action is Action => action && !readOnly && (isOperator || !action.operatorOnly),
  );
  return (
    <>
      {allowed.map((action) => (
        <span key={action.label}>
          <button type="button" class={action.look} onClick={() => ask(action)}>
            {action.label}
          </button>
          <Explain text={action.label} />
        </span>
      ))}
    </>
  );
}

function isConflict(error: Error | undefined): boolean {
  return hasCode(error, 'stale_version', 'occurrence_conflict');
}

/** What is left of an error once the `fields` have shown their part. */
export function Refusal({ error, fields = [] }: { error: Error; fields?: Field[] }): VNode | null {
  const { rest } = placeProblems(error.message, fields);
  if (!rest) return null;
  return (
    <Notice tone="bad">
      {isConflict(error) && <strong>This changed while you were deciding</strong>}
      <p class="text">{prose(rest)}</p>
      {isConflict(error) && <p>What you typed is kept for when you try again.</p>}
    </Notice>
  );
}

function Dialog({ action }: { action: Action }): VNode {
  const { label, subject, about, look, fields = [REASON], ends, done, run } = action;
  const draftOf = [label, ...action.of];
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  const [earlier] = useState(() => readDraft(draftOf));
  const [typed, setTyped] = useState(() => (retrying === JSON.stringify(draftOf) && earlier) || {});
  const [refused, setRefused] = useState<{ error: Error; fields: Field[] }>();
  const [problems, setProblems] = useState(NO_PROBLEMS);
  const error = refused?.error;
  const [isRunning, setRunning] = useState(false);
  useLayoutEffect(() => {
    retrying = undefined;
    dialog.current?.showModal();
    // The offer of a draft comes before the fields, and Enter must not take it by accident.
    dialog.current?.querySelector<HTMLElement>('input, select, textarea, [type=submit]')?.focus();
  }, []);

  const isEnding = ends && (ends.when?.(valuesOf(fields, typed)) ?? true);
  const ending = useQuery(async () => (isEnding ? ends.work() : []), [isEnding]);

  function type(values: Values): void {
    setTyped(values);
    keepDraft(draftOf, values);
  }

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (isRunning) return;
    if (isConflict(error)) {
      retrying = JSON.stringify(draftOf);
      return dialog.current?.close();
    }

    const blanks = blanksIn(event.currentTarget as HTMLFormElement, fields, typed);
    setProblems(blanks);
    setRefused(undefined);
    if (Object.keys(blanks.byField).length > 0) return;

    setRunning(true);
    try {
      const result = await run(valuesOf(fields, typed));
      keepDraft(draftOf, {});
      dialog.current?.close();
      announce(typeof result === 'string' ? result : done);
    } catch (failure) {
      if (!dialog.current) announce(`${label} failed. ${prose((failure as Error).message)}`);
      const shown = shownOf(fields, typed);
      setRefused({ error: failure as Error, fields: shown });
      setProblems(placeProblems((failure as Error).message, shown));
      setRunning(false);
    }
  }

  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={() => asked.value === action && ask(null)}>
      <form noValidate onSubmit={submit}>
        <header>
          <div class="titled">
            <h2 id={id}>{label}</h2>
            <Explain
              text={[
                label,
                typeof about === 'string' && about,
                ...fields.map((one) => one.label),
              ].join()}
            />
          </div>
          <p class="muted">{subject}</p>
        </header>
        {about && <div class="text">{about}</div>}
        {earlier && Object.keys(typed).length === 0 && (
          <div>
            <button type="button" class="quiet" onClick={() => type(earlier)}>
              Restore what you typed last time
            </button>
          </div>
        )}
        <Fields fields={fields} typed={typed} problems={problems} onChange={type} />
        <footer>
          {isEnding && <Ending query={ending} />}
          {refused && <Refusal {...refused} />}
          <div class="row">
            <button
              type="submit"
              class={look === 'danger' ? 'primary danger' : 'primary'}
              aria-disabled={isRunning}
              disabled={isEnding && !ending.data && !ending.error}
            >
              {isConflict(error) ? 'Look again' : (action.submit ?? label)}
            </button>
            <button type="button" onClick={() => dialog.current?.close()}>
              Back
            </button>
          </div>
        </footer>
      </form>
    </dialog>
  );
}

/** Outside every page, so that a dialog outlasts the row that it came from. */
export function Overlays(): VNode {
  const action = asked.value;
  const said = toast.value;
  useEffect(() => {
    const timer = setTimeout(() => {
      toast.value = null;
    }, TOAST_MS);
    return () => clearTimeout(timer);
  }, [said]);
  useEffect(() => {
    const leave = (): void => {
      retrying = undefined;
      ask(null);
    };
    addEventListener('hashchange', leave);
    return () => {
      removeEventListener('hashchange', leave);
      leave();
    };
  }, []);

  return (
    <>
      {action && <Dialog key={action} action={action} />}
      <div class="toast" role="status">
        {said && <p>{said.text}</p>}
      </div>
    </>
  );
}
