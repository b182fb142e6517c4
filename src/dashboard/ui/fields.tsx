/** Forms, described as data. */

import type { VNode } from 'preact';
import { useId, useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { type Options, optionTags } from './filters.tsx';
import { number } from './format.ts';
import type { Named, Problems } from './problems.ts';
import { prose } from './prose.ts';

export interface Field extends Named {
  label: string;
  /**
   * Default: one line of text, or a choice if there are `options`. A ticked box has the value `yes`,
   * and `ticks` has those of its ticked options, with commas between.
   */
  type?: 'lines' | 'code' | 'number' | 'date' | 'secret' | 'tick' | 'ticks';
  options?: Options;
  initial?: string;
  hint?: string;
  required?: boolean;
  /** Makes a number a whole one, from 1 to this. */
  most?: number;
  /** Takes half a line, as a number does. */
  isShort?: boolean;
  /** Hides it unless the other fields call for it. */
  when?(values: Values): boolean;
}

/** What was entered, by the name of the field. */
export type Values = Record<string, string | undefined>;

export const REASON: Field = {
  name: 'reason',
  label: 'Reason',
  hint: 'Goes into the audit trail under your name.',
  required: true,
};

function withInitial(fields: Field[], typed: Values): Values {
  const initial = fields.map(({ name, type, initial, options }) => [
    name,
    initial ?? (type ? undefined : options?.[0]?.[0]),
  ]);
  return { ...Object.fromEntries(initial), ...typed };
}

export function shownOf(fields: Field[], typed: Values): Field[] {
  const values = withInitial(fields, typed);
  return fields.filter(({ when }) => when?.(values) ?? true);
}

/** The values of the fields that are shown. A blank one is `undefined`. */
export function valuesOf(fields: Field[], typed: Values): Values {
  const values = withInitial(fields, typed);
  const shown = shownOf(fields, typed);
  return Object.fromEntries(shown.map(({ name }) => [name, values[name]?.trim() || undefined]));
}

export function numberIn(value: string | undefined): number | undefined {
  return value === undefined ? undefined : Number(value);
}

export function listIn(value: string | undefined, separator: RegExp = /[,\n]/): string[] {
  return (value ?? '')
    .split(separator)
    .map((item) => item.trim())
    .filter(Boolean);
}

export function jsonIn<T>(field: string, value: string): T {
  try {
    return JSON.parse(value.trim());
  } catch (error) {
    throw new Error(`${field}: must be JSON (${(error as Error).message}).`);
  }
}

const REQUESTS: Partial<Record<NonNullable<Field['type']>, string>> = {
  tick: 'Tick this to go on.',
  date: 'Give a date.',
  number: 'Give a number.',
};

/** What can be told without the host. The browser would say it in a bubble, one field at a time. */
export function blanksIn(form: HTMLFormElement, fields: Field[], typed: Values): Problems {
  const values = valuesOf(fields, typed);
  const problemWith = ({ name, type, options, required, most }: Field): string | undefined => {
    const { validity } = form.elements.namedItem(name) as Partial<HTMLInputElement>;
    if (validity?.badInput || (required && values[name] === undefined))
      return (type && REQUESTS[type]) ?? (options ? 'Choose one.' : 'Fill this in.');
    if (validity?.valid !== false) return undefined;
    return most ? `Must be a whole number from 1 to ${number(most)}.` : 'Must not be negative.';
  };
  const found = shownOf(fields, typed).map((field) => [field.name, problemWith(field)]);
  return { byField: Object.fromEntries(found.filter(([, problem]) => problem)), rest: '' };
}

export function Problem({ id, text }: { id: string; text: string | undefined }): VNode | null {
  if (!text) return null;
  return (
    <p id={id} class="problem text" role="alert">
      {prose(text)}
    </p>
  );
}

interface InputProps {
  field: Field;
  value: string;
  problem: string | undefined;
  onInput(value: string): void;
}

function Ticks({ field: { name, options = [] }, value, onInput }: InputProps): VNode {
  const ticked = listIn(value);
  const toggled = (option: string): string[] =>
    ticked.includes(option) ? ticked.filter((one) => one !== option) : [...ticked, option];
  return (
    <div class="row ticks">
      {options.map(([option, text]) => (
        <label key={option} class="row">
          <input
            type="checkbox"
            name={name}
            checked={ticked.includes(option)}
            onChange={() => onInput(toggled(option).join(','))}
          />
          {text}
        </label>
      ))}
    </div>
  );
}

function Input(props: InputProps): VNode {
  const { field, value, problem, onInput } = props;
  const { name, label, type, options, hint, required, most } = field;
  const { isShort = type === 'number' } = field;
  const id = useId();
  const described = {
    ...{ id, name, required },
    'aria-invalid': problem !== undefined,
    'aria-describedby': `${id}-problem ${id}-hint`,
  };
  const common = {
    ...described,
    value,
    onInput: (event: { currentTarget: { value: string } }) => onInput(event.currentTarget.value),
  };

  let control = <input type="text" autocomplete="off" {...common} />;
  if (type === 'number')
    control = (
      <input type="number" step={most ? 1 : 'any'} min={most ? 1 : 0} max={most} {...common} />
    );
  if (type === 'date') control = <input type="date" {...common} />;
  if (type === 'secret')
    control = <input type="password" autocomplete="current-password" {...common} />;
  if (type === 'lines') control = <textarea rows={3} {...common} />;
  if (type === 'code') control = <textarea rows={7} class="code" spellcheck={false} {...common} />;
  if (type === 'tick') {
    control = (
      <input
        type="checkbox"
        {...described}
        checked={value === 'yes'}
        onChange={(event) => onInput(event.currentTarget.checked ? 'yes' : '')}
      />
    );
  }
  if (options) control = <select {...common}>{optionTags(options)}</select>;

  const notes = <Problem id={`${id}-problem`} text={problem} />;
  const help = hint && <small id={`${id}-hint`}>{hint}</small>;
  if (type === 'ticks') {
    return (
      <fieldset class="field" aria-describedby={described['aria-describedby']}>
        <legend>{label}</legend>
        {notes}
        <Ticks {...props} />
        {help}
      </fieldset>
    );
  }
  return (
    <div class={`field ${type === 'tick' ? 'tick' : ''} ${isShort ? 'half' : ''}`}>
      <label for={id}>{label}</label>
      {notes}
      {control}
      {help}
    </div>
  );
}

interface FieldsProps {
  fields: Field[];
  /** Only what the person has changed. */
  typed: Values;
  /** Each new set takes the focus to its first field. One goes once its field is changed. */
  problems: Problems;
  onChange(typed: Values): void;
}

export function Fields({ fields, typed, problems, onChange }: FieldsProps): VNode {
  const values = withInitial(fields, typed);
  const faulted = useMemo(() => values, [problems]);
  const all = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const first = all.current?.querySelector<HTMLElement>('[aria-invalid=true]');
    first?.focus();
    first?.parentElement?.scrollIntoView({ block: 'nearest' });
  }, [problems]);

  return (
    <div ref={all} class="fields">
      {shownOf(fields, typed).map((field) => {
        const { name } = field;
        return (
          <Input
            key={name}
            field={field}
            value={values[name] ?? ''}
            problem={values[name] === faulted[name] ? problems.byField[name] : undefined}
            onInput={(value) => onChange({ ...typed, [name]: value })}
          />
        );
      })}
    </div>
  );
}
