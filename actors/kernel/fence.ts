/** Marks off untrusted text, so that it cannot end its own section or speak as the host. */

const TAGS = [
  'host',
  'pin',
  'description',
  'requester_words',
  'later_words',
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
] as const;

/** The `<` of any of these tags, also of one that the text breaks off. */
function opening(tags: readonly string[]): RegExp {
  return new RegExp(`<(?=[\\s/]*(?:${tags.join('|')})(?:[\\s/>]|$))`, 'gi');
}

const ANY_TAG = opening(TAGS);
const HOST_TAG = opening(['host']);

export function fence(
  tag: Exclude<(typeof TAGS)[number], 'host'>,
  text: string,
  attributes: Record<string, string> = {},
): string {
  // As JSON, so that a model can give a value back exactly.
  const labels = Object.entries(attributes).map(
    ([name, value]) => ` ${name}=${JSON.stringify(value).replaceAll('<', '\\u003c')}`,
  );
  return `<${tag}${labels.join('')}>\n${text.replace(ANY_TAG, '&lt;')}\n</${tag}>`;
}

export function withoutHostTags(text: string): string {
  return text.replace(HOST_TAG, '&lt;');
}

/** The host's own voice. It may hold fenced sections, but nothing in it can close it. */
export function hostNote(text: string): string {
  return `<host>\n${withoutHostTags(text)}\n</host>`;
}
