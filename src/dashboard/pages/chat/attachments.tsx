/** A message's images and PDFs. Their route takes a token, so no plain link or `img` could reach them. */

import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { api, type Item } from '../../data/api.ts';
import type { Where } from '../../data/live.ts';

const PREVIEW_PX = 512;

type Files = NonNullable<Item<'listMessages'>['attachments']>;
type Props = Where & { file: Files[number] };

async function load({ agent, conversation, file }: Props): Promise<Blob> {
  const { data, mediaType } = await api.getAttachment({ agent, conversation, hash: file.hash });
  return new Blob([Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0))], { type: mediaType });
}

async function draw(canvas: HTMLCanvasElement, props: Props): Promise<void> {
  const image = await createImageBitmap(await load(props));
  const scale = Math.min(1, PREVIEW_PX / Math.max(image.width, image.height));
  canvas.width = Math.ceil(image.width * scale);
  canvas.height = Math.ceil(image.height * scale);
  canvas.getContext('2d')?.drawImage(image, 0, 0, canvas.width, canvas.height);
  image.close();
}

async function save(props: Props): Promise<void> {
  const { name, mediaType } = props.file;
  // The sender chose the name, and must not choose what opens the file.
  const ending = `.${mediaType.split('/')[1]}`;
  const download = name.toLowerCase().endsWith(ending) ? name : name + ending;
  const href = URL.createObjectURL(await load(props));
  Object.assign(document.createElement('a'), { href, download }).click();
  URL.revokeObjectURL(href);
}

function Attachment(props: Props): VNode {
  const { name, mediaType, hash } = props.file;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [error, setError] = useState<Error>();

  // Not `useQuery`: what has a hash never changes.
  useEffect(() => {
    if (canvas.current) draw(canvas.current, props).catch(setError);
  }, [hash]);

  return (
    <div class="attachment small">
      {mediaType.startsWith('image/') && <canvas ref={canvas} role="img" aria-label={name} />}
      <button type="button" onClick={() => save(props).catch(setError)}>
        Save {name}
      </button>
      {error && <span class="muted">{error.message}</span>}
    </div>
  );
}

export function attachmentsIn({ agent, conversation }: Where, files: Files = []): VNode[] {
  return files.map((file, position) => (
    <Attachment key={position} agent={agent} conversation={conversation} file={file} />
  ));
}
