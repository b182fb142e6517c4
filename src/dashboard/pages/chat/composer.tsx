import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { api } from '../../data/api.ts';
import { type Draft, keepDraft, readDraft } from '../../data/drafts.ts';
import { useViewer } from '../../data/viewer.ts';
import { Refusal } from '../../ui/actions.tsx';

/** `crypto.randomUUID` is missing on a page that came over plain HTTP from another machine. */
function newId(): string {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join('-');
}

export function Composer({ agent, conversation }: { agent: string; conversation: string }): VNode {
  const { caller, agents } = useViewer();
  const canCommit = agents.find(({ id }) => id === agent)?.settings.commitments;
  const of = ['Message', agent, conversation];
  const [{ text = '', isWork }, setDraft] = useState(readDraft(of) ?? {});
  const [error, setError] = useState<Error>();

  function change(changes: Draft): void {
    const draft = { ...readDraft(of), ...changes };
    keepDraft(of, draft.text || draft.isWork ? draft : {});
    setDraft(draft);
  }

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (text.trim() === '') return;
    // The same text keeps its id until the host has it, so that trying again cannot send it twice.
    const earlier = readDraft(of);
    const id = (earlier?.tried === text && earlier.id) || newId();
    change({ id, tried: text });
    const commit = isWork && canCommit ? {} : undefined;
    try {
      await api.sendMessage({ agent, conversation, from: caller.name, commit, id, text });
      const typed = readDraft(of)?.text ?? '';
      change({
        text: typed.startsWith(text) ? typed.slice(text.length) : typed,
        isWork: '',
        tried: '',
      });
      setError(undefined);
    } catch (failure) {
      setError(failure as Error);
    }
  }

  return (
    <form class="composer" onSubmit={submit}>
      {error && <Refusal error={error} />}
      <textarea
        aria-label="Message"
        placeholder="Enter sends. Shift+Enter starts a new line."
        rows={2}
        value={text}
        onInput={(event) => change({ text: event.currentTarget.value })}
        onKeyDown={(event) => {
          if (event.key === 'Enter' && !event.shiftKey && !event.isComposing) void submit(event);
        }}
      />
      <div class="row spread">
        {canCommit && (
          <label class="row">
            <input
              type="checkbox"
              checked={Boolean(isWork)}
              onChange={() => change({ isWork: isWork ? '' : 'yes' })}
            />
            Make it a commitment
          </label>
        )}
        <button type="submit" class="primary">
          Send
        </button>
      </div>
    </form>
  );
}
