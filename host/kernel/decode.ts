/** The one place where the bytes of a file, a request or a pipe become text. */

import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import iconv from 'iconv-lite';
import { chardet } from 'jschardet';

/**
 * From the detector's names to the decoder's. Left to choose among all that it knows, the detector
 * takes a short Western file for Greek or Hebrew. Node 20's TextDecoder has no "€" in Windows-1252.
 */
const ENCODINGS = {
  ascii: 'utf-8',
  'utf-8': 'utf-8',
  'utf-8-sig': 'utf-8',
  'utf-16': 'utf-16',
  'utf-16-le': 'utf-16',
  'utf-16-be': 'utf-16',
  cp1252: 'windows-1252',
} as const;

type Detected = keyof typeof ENCODINGS;
type Encoding = (typeof ENCODINGS)[Detected];

export interface Decoded {
  /** Without its byte order mark. */
  text: string;
  encoding: Encoding;
  /** The bytes are not Unicode, so every character outside ASCII may be wrong. */
  isGuess: boolean;
  /** It was taken for UTF-16 by its zero bytes alone. */
  isUnmarked: boolean;
}

/** Detection takes a millisecond or two, and searches read the same files again and again. */
const known: Map<string, Detected> = new Map();
const MOST_KNOWN = 50_000;

function detect(bytes: Uint8Array): Detected {
  const key = hash('sha256', bytes, 'base64');
  const remembered = known.get(key);
  if (remembered) return remembered;

  const { encoding } = chardet.detect(bytes, {
    includeEncodings: Object.keys(ENCODINGS),
    maxBytes: bytes.length + 1,
    compatNames: false,
  });
  const named = (encoding ?? 'utf-8') as Detected;
  if (known.size === MOST_KNOWN) known.clear();
  known.set(key, named);
  return named;
}

/** Detection takes 30 ms for each MB, so it reads no more than this where that leaves no doubt. */
const HEAD_BYTES = 64 * 1_024;

export function decode(bytes: Uint8Array): Decoded {
  const ofHead = detect(bytes.subarray(0, HEAD_BYTES));
  const isCertain = ENCODINGS[ofHead] === 'utf-16' || (ofHead !== 'cp1252' && isUtf8(bytes));
  const detected = isCertain ? ofHead : detect(bytes);
  const encoding = ENCODINGS[detected];
  const text = iconv.decode(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), encoding);
  return {
    text,
    encoding,
    isGuess: encoding !== 'utf-16' && !isUtf8(bytes),
    isUnmarked: detected.startsWith('utf-16-'),
  };
}

/** For input that is answered as it arrives. Its first chunk stands for the rest. */
export async function* decodeChunks(input: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let decoder: ReturnType<typeof iconv.getDecoder> | undefined;
  for await (const bytes of input) {
    decoder ??= iconv.getDecoder(ENCODINGS[detect(bytes)]);
    yield decoder.write(bytes);
  }
  yield decoder?.end() ?? '';
}
