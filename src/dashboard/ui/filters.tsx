import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { go, place, refine } from '../data/place.ts';
import { useAgent, useViewer } from '../data/viewer.ts';
import { words } from './format.ts';

const TYPING_MS = 200;

export type Options = [value: string, label: string][];

export function optionsOf(codes: readonly string[]): Options {
  return codes.map((code) => [code, words(code)]);
}

export function optionTags(options: Options): VNode[] {
  return options.map(([option, text]) => (
    <option key={option} value={option}>
      {text}
    </option>
  ));
}

interface ChoiceProps<Value> {
  label: string;
  value: Value;
  options: Options;
  onChange(value: NoInfer<Value>): void;
}

export function Choice<Value extends string>({
  label,
  value,
  options,
  onChange,
}: ChoiceProps<Value>): VNode {
  return (
    <select
      aria-label={label}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value as Value)}
    >
      {optionTags(options)}
    </select>
  );
}

type FilterProps = { name: string; label: string; options: Options };

/** A choice that is kept in the address, under `name`. Without that, it shows the first option. */
export function Filter({ name, ...props }: FilterProps): VNode {
  const value = place.value.params[name] ?? props.options[0]?.[0] ?? '';
  return <Choice {...props} value={value} onChange={(chosen) => refine({ [name]: chosen })} />;
}

/** Puts what was typed in the address, under `name`, once the typing pauses. */
export function Search({ name = 'search', label = 'Search' }): VNode {
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      refine({ [name]: typed });
      setTyped((latest) => (latest === typed ? undefined : latest));
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={200}
      value={typed ?? place.value.params[name] ?? ''}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}

/** Shown only if there is a choice. With `orAll`, the page can also show every agent at once. */
export function AgentChoice({ orAll = false }: { orAll?: boolean }): VNode | null {
  const { page, params } = place.value;
  const agent = useAgent();
  const options: Options = useViewer().agents.map(({ id }) => [id, id]);
  if (options.length < 2) return null;

  return (
    <Choice
      label="Agent"
      value={orAll ? (params.agent ?? '') : agent}
      options={orAll ? [['', 'All agents'], ...options] : options}
      onChange={(chosen) => go(page, { ...(orAll && params), agent: chosen })}
    />
  );
}
