/**
 * Reasoning that a server leaves in a reply's text. Only what opens the reply counts, so that an
 * answer can speak of these tags: the AI SDK's middleware would cut them out wherever they stand.
 */

const TAGS = [
  ['<think>', '</think>'],
  ['<thinking>', '</thinking>'],
  ['<thought>', '</thought>'],
  ['<reasoning>', '</reasoning>'],
  ['<seed:think>', '</seed:think>'],
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
  ['<|channel>thought', '<channel|>'],
  // gpt-oss: its reasoning, and then the two heads of its answer.
  ['<|channel|>analysis', '<|end|>'],
  ['<|start|>', 'assistant'],
  ['<|channel|>final', '<|message|>'],
] as const;

export const THINKING_OPENERS: readonly string[] = TAGS.map(([open]) => open);

/** Reasoning that was never closed leaves no answer. */
export function afterThinking(text: string): string {
  let rest = text;
  for (;;) {
    const start = rest.trimStart();
    const close = TAGS.find(([open]) => start.startsWith(open))?.[1];
    if (!close) return rest;

    const end = start.indexOf(close);
    rest = end === -1 ? '' : start.slice(end + close.length).trimStart();
  }
}

/** Some chat templates open the tag themselves, so that the model writes only its end. */
export function beginsInThought(text: string): boolean {
  const end = text.indexOf('</think>');
  const before = text.slice(0, Math.max(0, end));
  const isInCode = before.split('```').length % 2 === 0;
  const isSpokenOf = /([`'"]|[^.!?\s] )$/.test(before);
  return end !== -1 && !isInCode && !isSpokenOf && !before.includes('<think>');
}

export function withoutThinking(text: string): string {
  return afterThinking(beginsInThought(text) ? `<think>${text}` : text);
}
