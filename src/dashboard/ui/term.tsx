/** Explains a word of the glossary where it stands. A popover opens by click, key and touch alike. */

import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import { GLOSSARY } from './glossary.ts';
import { prose } from './prose.ts';

/** A question mark that explains the glossary's words in the text before it. Nothing if it has none. */
export function Explain({ text }: { text: string }): VNode | null {
  const id = useId();
  const entries = GLOSSARY.filter(({ forms }) => forms.test(text));
  if (entries.length === 0) return null;

  const terms = entries.map(({ term }) => term).join(', ');
  return (
    <span class="term">
      <button type="button" popovertarget={id} title={`Explain: ${terms}`} />
      <span id={id} popover="auto" role="note">
        {entries.map(({ term, meaning }) => (
          <span key={term}>
            <dfn>{term}</dfn> {meaning}
          </span>
        ))}
      </span>
    </span>
  );
}

/** A sentence of the host's, in plain words, with any that must stay explained. */
export function Said({ text }: { text: string }): VNode {
  const said = prose(text);
  return (
    <>
      {said}
      <Explain text={said.replace(/“[^”]*”/g, '')} />
    </>
  );
}
