/** Forms, described as data. */

import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import { type Options, optionTags } from './filters.tsx';

export interface Field {
  name: string;
  label: string;
  /** Default: one line of text, or a choice if there are `options`. A ticked box has the value `yes`. */
  type?: 'lines' | 'code' | 'number' | 'tick';
  options?: Options;
  initial?: string;
  hint?: string;
  required?: boolean;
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
  const initial = fields.map(({ name, initial, options }) => [name, initial ?? options?.[0]?.[0]]);
  return { ...Object.fromEntries(initial), ...typed };
}

/** The values of the fields that are shown. A blank one is `undefined`. */
export function valuesOf(fields: Field[], typed: Values): Values {
  const values = withInitial(fields, typed);
  const shown = fields.filter(({ when }) => when?.(values) ?? true);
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

export function jsonIn<T>(label: string, value: string): T {
  try {
    return JSON.parse(value.trim());
  } catch (error) {
    throw new Error(`${label}: must be JSON (${(error as Error).message}).`);
  }
}

interface InputProps {
  field: Field;
  value: string;
  onInput(value: string): void;
}

function Input({ field, value, onInput }: InputProps): VNode {
  const { label, type, options, hint, required, isShort = type === 'number' } = field;
  const id = useId();
  const described = { id, required, 'aria-describedby': hint && `${id}-hint` };
  const common = {
    ...described,
    value,
    onInput: (event: { currentTarget: { value: string } }) => onInput(event.currentTarget.value),
  };

  let control = <input type="text" autocomplete="off" {...common} />;
  if (type === 'number') control = <input type="number" step="any" min={0} {...common} />;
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
  if (options) {
    control = <select {...common}>{optionTags(options)}</select>;
  }

  return (
    <div class={`field ${type === 'tick' ? 'tick' : ''} ${isShort ? 'half' : ''}`}>
      <label for={id}>{label}</label>
      {control}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface FieldsProps {
  fields: Field[];
  /** Only what the person has changed. */
  typed: Values;
  onChange(typed: Values): void;
}

export function Fields({ fields, typed, onChange }: FieldsProps): VNode {
  const values = withInitial(fields, typed);
  return (
    <div class="fields">
      {fields
        .filter(({ when }) => when?.(values) ?? true)
        .map((field) => (
          <Input
            key={field.name}
            field={field}
            value={values[field.name] ?? ''}
            onInput={(value) => onChange({ ...typed, [field.name]: value })}
          />
        ))}
    </div>
  );
}
