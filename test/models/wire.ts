/** What the wire formats have in common. */

export function jsonOrText(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export const isObject = (value) =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A text in two pieces, as a stream would bring it. */
export function pieces(text = '') {
  const characters = [...text];
  const half = Math.ceil(characters.length / 2);
  return [characters.slice(0, half).join(''), characters.slice(half).join('')].filter(Boolean);
}

/** A server-sent event. Anthropic and OpenAI's Responses also name it after its type. */
export const dataEvent = (data) => `data: ${JSON.stringify(data)}\n\n`;
export const namedEvent = (type, fields) => `event: ${type}\n${dataEvent({ type, ...fields })}`;

/** The text of content that is a string or a list of parts. */
export const textIn = (content) =>
  Array.isArray(content) ? content.map(({ text = '' }) => text).join('') : (content ?? '');
