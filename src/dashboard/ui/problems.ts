/**
 * Puts each problem with a form beside its field. The host begins a sentence about one with the
 * field's path, as in "allowance.attempts: must be at least 1", and a form's own checks do the same.
 */

export interface Named {
  name: string;
  /** What else the host calls it, or the things that it holds. */
  paths?: string[];
  type?: string;
}

export interface Problems {
  /** By the name of the field. */
  byField: Record<string, string>;
  /** What is about no field. */
  rest: string;
}

export const NO_PROBLEMS: Problems = { byField: {}, rest: '' };

const PATH = String.raw`[a-z]\w*(?:\.[^\s:]+|\[\d+\])*`;
const SENTENCE_START = new RegExp(`(?<=[.?]) (?=${PATH}: )`);
const SENTENCE = new RegExp(`^(${PATH}): (.*)$`, 's');
const WRAPPER = /^(settings|definition)\./;
/** The page fills these in, so their names would mean nothing to the reader. */
const UNSEEN = ['version', 'id', 'agent', 'receipt', 'source', 'occurrence', 'conversation'];

/** The host's words for those who give ids and rules, and the same for those who fill in a form. */
const REWORDINGS: [RegExp, string][] = [
  [/^.* is now at version \d+ \((\w+)\), not \d+\./, 'its status is now $1.'],
  [/^.* is now at version \d+, not \d+\./, 'it has been changed since.'],
  [/\bUNTIL, (?=its last day)/, ''],
];

/** `queries[0].fields.id` as “id” in “fields” in item 1 of “queries”. */
function placeIn(path: string): string {
  const named = (part: string): string => {
    const [, name = part, index] = /^(.+)\[(\d+)\]$/.exec(part) ?? [];
    return index ? `item ${Number(index) + 1} of “${name}”` : `“${name}”`;
  };
  return path.split('.').toReversed().map(named).join(' in ');
}

function asSentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function placeProblems(message: string, fields: Named[]): Problems {
  const byField: Problems['byField'] = {};
  const rest: string[] = [];
  for (const sentence of message.split(SENTENCE_START)) {
    const [, whole = '', hosts = sentence] = SENTENCE.exec(sentence) ?? [];
    const text = REWORDINGS.reduce((sofar, [what, how]) => sofar.replace(what, how), hosts);
    const path = whole.replace(WRAPPER, '');
    const namesOf = ({ name, paths = [] }: Named): string[] => [name, ...paths];
    const isIn = (name: string): boolean =>
      [whole, path].some((one) => one.startsWith(`${name}.`) || one.startsWith(`${name}[`));

    const own =
      fields.find(({ name }) => name === path) ?? fields.find(({ paths }) => paths?.includes(path));
    const field = own ?? fields.find((one) => namesOf(one).some(isIn));
    // Within JSON or a list, the path says where to look.
    const isWhole = own && (own.type !== 'code' || own.name === path);
    const isNamed = isWhole || path === '' || UNSEEN.includes(path);
    const joint = /^(is|must|needs) /.test(text) ? ' ' : ': ';
    const said = asSentence(isNamed ? text : `${placeIn(path)}${joint}${text}`);
    if (field) byField[field.name] = [byField[field.name], said].filter(Boolean).join('\n');
    else rest.push(said);
  }
  return { byField, rest: rest.join(' ') };
}
