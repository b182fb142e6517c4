/**
 * The smallest model that llama.cpp will load, in GGUF version 3: one layer, a token for each byte,
 * and weights that are all zero. It says nothing of sense, but a server does all its other work.
 */

const WIDTH = 32;
const ALIGNMENT = 32;
const TYPE = { uint32: 4, int32: 5, float32: 6, string: 8, array: 9 };
const TOKEN_KIND = { normal: 1, unknown: 2, control: 3, byte: 6 };

const TOKENS: [text: string, kind: number][] = [
  ['<unk>', TOKEN_KIND.unknown],
  ['<s>', TOKEN_KIND.control],
  ['</s>', TOKEN_KIND.control],
  ['▁', TOKEN_KIND.normal],
  ...Array.from({ length: 256 }, (_, byte): [string, number] => [
    `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`,
    TOKEN_KIND.byte,
  ]),
];

const SQUARES = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'];
const TENSORS: [name: string, shape: number[]][] = [
  ['token_embd', [WIDTH, TOKENS.length]],
  ['output_norm', [WIDTH]],
  ['blk.0.attn_norm', [WIDTH]],
  ['blk.0.ffn_norm', [WIDTH]],
  ...SQUARES.map((name): [string, number[]] => [`blk.0.${name}`, [WIDTH, WIDTH]]),
];

const join = (...parts: Buffer[]): Buffer => Buffer.concat(parts);
const uint32 = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer);
const uint64 = (value: number): Buffer => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const float32 = (value: number): Buffer => Buffer.from(Float32Array.of(value).buffer);
const string = (text: string): Buffer => join(uint64(Buffer.byteLength(text)), Buffer.from(text));

const whole = (value: number): Buffer => join(uint32(TYPE.uint32), uint32(value));
const words = (text: string): Buffer => join(uint32(TYPE.string), string(text));
const list = (type: number, items: Buffer[]): Buffer =>
  join(uint32(TYPE.array), uint32(type), uint64(items.length), ...items);

export function tinyModel(contextTokens: number, chatTemplate: string): Buffer {
  const metadata = Object.entries({
    'general.architecture': words('llama'),
    'llama.context_length': whole(contextTokens),
    'llama.embedding_length': whole(WIDTH),
    'llama.feed_forward_length': whole(WIDTH),
    'llama.block_count': whole(1),
    'llama.attention.head_count': whole(1),
    'llama.attention.layer_norm_rms_epsilon': join(uint32(TYPE.float32), float32(1e-5)),
    'tokenizer.ggml.model': words('llama'),
    'tokenizer.ggml.tokens': list(
      TYPE.string,
      TOKENS.map(([text]) => string(text)),
    ),
    'tokenizer.ggml.token_type': list(
      TYPE.int32,
      TOKENS.map(([, kind]) => uint32(kind)),
    ),
    'tokenizer.chat_template': words(chatTemplate),
  });

  // Each tensor is of 32-bit floats (type 0), and its size is a multiple of the alignment.
  let dataBytes = 0;
  const tensors = TENSORS.map(([name, shape]) => {
    const offset = dataBytes;
    dataBytes += shape.reduce((bytes, length) => bytes * length, 4);
    const dimensions = join(uint32(shape.length), ...shape.map(uint64));
    return join(string(`${name}.weight`), dimensions, uint32(0), uint64(offset));
  });

  const header = join(
    Buffer.from('GGUF'),
    uint32(3),
    uint64(tensors.length),
    uint64(metadata.length),
    ...metadata.map(([key, value]) => join(string(key), value)),
    ...tensors,
  );
  return Buffer.concat([header], Math.ceil(header.length / ALIGNMENT) * ALIGNMENT + dataBytes);
}
