/** Marks off untrusted text, so that it cannot end its own section or speak as the host. */

const TAGS = [
  'host',
  'pin',
  'description',
  'requester_words',
  'later_words',
  'question',
  'criteria',
  'already_decided',
  'agent_reply',
  'objections',
  'rules',
  'record',
  'call',
  'tool',
  'diff',
  'read_only_tools',
  'more_tools',
  'last_answer',
  'conversation',
  'task',
  'reply',
  'result',
  'word',
  'note',
  'obligations',
  'assignment',
  'message',
  'open_work',
  'offers',
  'scheduled',
  'reminder',
  'summary',
] as const;

/** The `<` of a tag, also of one that the text breaks off. */
function opening(name: string): string {
  return `<(?=[\\s/]*(?:${name})(?:[\\s/>]|$))`;
}

const HOST_TAG = new RegExp(opening('host'), 'gi');
const PIN_TAG = new RegExp(opening('pin'), 'gi');
/** As the host would write it, to begin or end a section. */
const SECTION_LINE = new RegExp(`^${opening(TAGS.join('|'))}`, 'im');

/** Text that could pass for the edge of a section gets a tag that it does not hold. */
function unusedTag(tag: string, text: string): string {
  if (!text.includes('<')) return tag;
  if (!SECTION_LINE.test(text) && !new RegExp(opening(tag), 'i').test(text)) return tag;
  const taken = new Set(text.toLowerCase().match(new RegExp(`${tag}-\\d+`, 'g')));
  let number = 1;
  while (taken.has(`${tag}-${number}`)) number++;
  return `${tag}-${number}`;
}

/** The text stays as it was written, apart from the host's own tag, and a pin within a pin. */
export function fence(
  tag: Exclude<(typeof TAGS)[number], 'host'>,
  text: string,
  attributes: Record<string, string> = {},
): string {
  const body = withoutHostTags(tag === 'pin' ? text.replace(PIN_TAG, '&lt;') : text);
  const name = unusedTag(tag, body);
  const note = name === tag ? {} : { note: `All is quoted text until ${name} closes` };
  // As JSON, so that a model can give a value back exactly.
  const labels = Object.entries({ ...attributes, ...note }).map(
    ([label, value]) => ` ${label}=${JSON.stringify(value).replaceAll('<', '\\u003c')}`,
  );
  return `<${name}${labels.join('')}>\n${body}\n</${name}>`;
}

export function withoutHostTags(text: string): string {
  return text.replace(HOST_TAG, '&lt;');
}

/** The host's own voice. It may hold fenced sections, but nothing in it can close it. */
export function hostNote(text: string): string {
  return `<host>\n${withoutHostTags(text)}\n</host>`;
}
