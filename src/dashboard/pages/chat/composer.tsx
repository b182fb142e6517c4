import type { VNode } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import { LIMITS } from '../../../../actors/kernel/limits.ts';
import { api } from '../../data/api.ts';
import { type Draft, keepDraft, readDraft } from '../../data/drafts.ts';
import type { Where } from '../../data/live.ts';
import { useViewer } from '../../data/viewer.ts';
import { Refusal } from '../../ui/actions.tsx';
import { type Field, Problem } from '../../ui/fields.tsx';
import { placeProblems } from '../../ui/problems.ts';

const FIELDS: Field[] = [{ name: 'text', label: 'Message', paths: ['body', 'attachments'] }];
const MEDIA_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp', 'application/pdf'];

/** `crypto.randomUUID` is missing on a page that came over plain HTTP from another machine. */
function newId(): string {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join('-');
}

function canBeShown({ type, size }: File): boolean {
  return MEDIA_TYPES.includes(type) && size <= LIMITS.attachmentBytes;
}

function attachmentOf(file: File): Promise<{ name: string; mediaType: string; data: string }> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () =>
      resolve({ name: file.name, mediaType: file.type, data: String(reader.result) });
    reader.onerror = () =>
      reject(new Error(`attachments: "${file.name}" could not be read. Attach it again.`));
    reader.readAsDataURL(file);
  });
}

export function Composer({ agent, conversation }: Where): VNode {
  const { caller, agents } = useViewer();
  const canCommit = agents.find(({ id }) => id === agent)?.settings.commitments;
  const of = ['Message', agent, conversation];
  const [{ text = '', isWork }, setDraft] = useState(readDraft(of) ?? {});
  const [error, setError] = useState<Error>();
  const [files, setFiles] = useState<File[]>([]);
  const picker = useRef<HTMLInputElement>(null);
  const problemId = useId();
  const problem = error && placeProblems(error.message, FIELDS).byField.text;

  function attach(added: File[]): void {
    const unfit = added.find((file) => !canBeShown(file));
    const fit = `a PNG, JPEG, GIF, WebP or PDF of up to ${LIMITS.attachmentBytes / 1024 ** 2} MB`;
    setError(unfit && new Error(`attachments: "${unfit.name}" is not ${fit}.`));
    setFiles([...files, ...added.filter(canBeShown)]);
  }

  function change(changes: Draft): void {
    const draft = { ...readDraft(of), ...changes };
    keepDraft(of, draft.text || draft.isWork ? draft : {});
    setDraft(draft);
  }

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (text.trim() === '')
      return setError(files.length > 0 ? new Error('text: say what to do with it.') : undefined);
    // The same message keeps its id until the host has it, so that trying again cannot send it twice.
    const tried = JSON.stringify([text, files.map(({ name, size }) => [name, size])]);
    const earlier = readDraft(of);
    const id = (earlier?.tried === tried && earlier.id) || newId();
    change({ id, tried });
    const commit = isWork && canCommit ? {} : undefined;
    try {
      const attachments = files.length > 0 ? await Promise.all(files.map(attachmentOf)) : undefined;
      const message = { from: caller.name, commit, id, text, attachments };
      await api.sendMessage({ agent, conversation, ...message });
      setFiles((now) => now.filter((file) => !files.includes(file)));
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
      {error && <Refusal error={error} fields={FIELDS} />}
      <Problem id={problemId} text={problem} />
      <textarea
        aria-label="Message"
        aria-invalid={Boolean(problem)}
        aria-describedby={problemId}
        placeholder="Enter sends. Shift+Enter starts a new line."
        rows={2}
        value={text}
        onInput={(event) => change({ text: event.currentTarget.value })}
        onPaste={({ clipboardData }) =>
          clipboardData?.files.length && attach([...clipboardData.files])
        }
        onKeyDown={(event) => {
          if (event.key === 'Enter' && !event.shiftKey && !event.isComposing) void submit(event);
        }}
      />
      <div class="row">
        {files.map((file, index) => (
          <button
            key={index}
            type="button"
            aria-label={`Remove ${file.name}`}
            onClick={() => setFiles(files.toSpliced(index, 1))}
          >
            <span class="short">{file.name}</span>&nbsp;✕
          </button>
        ))}
      </div>
      <div class="row">
        <input
          ref={picker}
          type="file"
          hidden
          multiple
          accept={MEDIA_TYPES.join(',')}
          onChange={({ currentTarget }) => {
            attach([...(currentTarget.files ?? [])]);
            currentTarget.value = '';
          }}
        />
        <button type="button" onClick={() => picker.current?.click()}>
          Attach
        </button>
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
