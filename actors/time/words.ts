/** Brings the many spellings of a due phrase down to one, so that the rules that read it stay few. */

const MONTHS = [
  'jan(?:uary)?',
  'feb(?:ruary)?',
  'mar(?:ch)?',
  'apr(?:il)?',
  'may',
  'june?',
  'july?',
  'aug(?:ust)?',
  'sep(?:t|tember)?',
  'oct(?:ober)?',
  'nov(?:ember)?',
  'dec(?:ember)?',
];
const WEEKDAYS = [
  'mon(?:day)?',
  'tue(?:s|sday)?',
  'wed(?:s|nesday)?',
  'thu(?:r|rs|rsday)?',
  'fri(?:day)?',
  'sat(?:urday)?',
  'sun(?:day)?',
];

/** Patterns with one group each. */
export const MONTH = `(${MONTHS.join('|')})`;
export const WEEKDAY = `(${WEEKDAYS.join('|')})`;

const placeIn = (names: string[], name: string): number =>
  names.findIndex((pattern) => pattern.startsWith(name.slice(0, 3))) + 1;

/** January is 1. */
export const monthNumber = (name: string): number => placeIn(MONTHS, name);
/** Monday is 1. */
export const weekdayNumber = (name: string): number => placeIn(WEEKDAYS, name);

const CARDINALS = (
  'one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen ' +
  'sixteen seventeen eighteen nineteen'
).split(' ');
const ORDINALS = (
  'first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth ' +
  'fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth'
).split(' ');
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');

const VALUES = new Map([
  ...CARDINALS.map((word, index) => [word, index + 1] as const),
  ...ORDINALS.map((word, index) => [word, index + 1] as const),
  ...TENS.map((word, index) => [word, 20 + 10 * index] as const),
  ['thirtieth', 30],
]);

const anyOf = (words: string[]): string => `(?:${words.join('|')})\\b`;
const DIGIT = anyOf(CARDINALS.slice(0, 9));
const TWO_DIGITS = `(?:${anyOf(TENS)}(?: ${DIGIT})?|${anyOf(CARDINALS.slice(9))})`;
const NUMBER = `(?:${TWO_DIGITS}|${DIGIT})`;
const ORDINAL = `(?:(?:twenty|thirty) ${anyOf(ORDINALS.slice(0, 9))}|${anyOf([...ORDINALS, 'thirtieth'])})`;

const sum = (words = ''): number =>
  words.split(' ').reduce((total, word) => total + (VALUES.get(word) ?? 0), 0);

type Rewrite = [pattern: string, replacement: string | ((...groups: string[]) => string)];

const HOURS = '(?:h|hrs?|hours?)\\b';
const MINUTES = `(?: (\\d\\d)(?= |$)(?! ${anyOf(MONTHS)}))?`;
const UP_TO = '(?:by|until|till?|before|than)';
const NOT_AFTER_IN = '(?<!\\b(?:in|within|for|after|next|another))';
const NO_LENGTH =
  "(?! (?:and )?[\\d.]+ (?:m|s)(?:in|ec|\\b)|'|(?: time| from| later| hence| ago)\\b)";
const on24HourClock = (lead = '', hour = '', minute = '00'): string =>
  `${lead}${hour.padStart(2, '0')}:${minute}`;

/** Applied in order. */
const REWRITES: Rewrite[] = [
  // Marks. Those between two digits stay, since they tell a date from a time.
  ['[‐-―−]', '-'],
  ['[‘’]', "'"],
  ['(?<![a-z])([ap])\\. ?m\\b\\.?', '$1m'],
  ['(?<=\\d)([ap])\\b', '$1m'],
  ['(?<=\\d) ?/ ?(?=\\d)', '/'],
  [`(?<![\\d:])(\\d\\d?)([-/.])${MONTH}\\2(\\d\\d)(?![\\d:])`, "$1 $3 '$4"],
  [`(?<!\\d[-/.])\\b${MONTH}([-/.])(\\d\\d?)\\2(\\d\\d)(?![\\d:])`, "$1 $3 '$4"],
  ['(?<=[a-z)])[-/.]|[-/.](?=[a-z(])|[-/.:](?= |$)|[,()!?"]', ' '],
  ['@', ' at '],
  ['(?<=\\d) ?(?:st|nd|rd|th)\\b', 'th'],
  ['(?<=\\d)(?!th\\b)(?=[a-z])|(?<=[a-z])(?=\\d)', ' '],
  [' +', ' '],

  // Numbers. Every ordinal ends in "th".
  ['\\b(an?|one|1) second\\b', '$1 sec'],
  [`\\btwo thousand\\b(?: (?:and )?(${NUMBER}))?`, (rest) => `${2000 + sum(rest)}`],
  [`\\b(${ORDINAL})`, (words) => `${sum(words)}th`],
  [`\\btwenty (${TWO_DIGITS})`, (rest) => `${2000 + sum(rest)}`],
  [`\\b(${NUMBER}) (${TWO_DIGITS})`, (hour, minute) => `${sum(hour)}:${sum(minute)}`],
  [`\\b(${NUMBER})`, (words) => `${sum(words)}`],
  ['\\b(?:a )?couple(?: of)?\\b', '2'],
  ['\\b(?:a )?quarter(?: of an)? hour\\b', '15 minutes'],
  ['\\b(?:a )?half(?: an?)? (?=hour|day|year)', '0.5 '],
  ['\\ban? ', '1 '],
  ['\\b(\\d+)( [a-z]+)? and (?:1 half|0\\.5)\\b', '$1.5$2'],

  // Words with one meaning and several spellings.
  ['\\b(?:tmrw?|tomorow|tommorr?ow|tomoz)\\b', 'tomorrow'],
  ['\\bmid day\\b', 'midday'],
  ['\\blater (?=today|tonight|this )', ''],
  ['\\btoni(?:ght|te)\\b', 'today night'],
  ['\\bthis (morning|afternoon|evening)\\b', 'today $1'],
  ['\\b(?:this |next )?(?:up)?coming\\b', 'coming'],
  ['\\bfollowing\\b', 'next'],
  ['\\bcurrent\\b', 'this'],
  ['\\b(?:working|work) ?(?=days?\\b)|\\bweek(?=days?\\b)', 'business '],
  ["\\bo'? ?clock\\b", 'oclock'],
  ['\\b(?:cob|eob|(?:close|end) of (?:the )?(?:business|play)(?: day)?)\\b', 'eod'],
  ['\\bend of (?:the |this )?day\\b(?! after)', 'eod'],
  ['\\beow\\b', 'end week'],
  ['\\beom\\b', 'end month'],
  ['\\beoq\\b', 'end quarter'],
  ['\\beoy\\b', 'end year'],
  ['\\b(week|month|quarter|year) end\\b', 'end $1'],

  // Words that only join others. Before a number, "the" and "on" make it a day of the month.
  ['\\b(?:the|on) (\\d\\d?)(?= |$)', '$1th'],
  ['\\b(?:the|on|of)\\b', ''],
  [' +', ' '],

  // "At 15h" and "1500 hours" are times of day. "In 15h", and "15h" alone, are lengths of time.
  ['(^| )(\\d\\d?):(\\d\\d) (?:h|hrs)\\b', on24HourClock],
  [`${NOT_AFTER_IN}(^| )([01]\\d|2[0-3])([0-5]\\d) ${HOURS}${NO_LENGTH}`, on24HourClock],
  [`\\b(at )(\\d\\d?) ${HOURS}${NO_LENGTH}${MINUTES}`, on24HourClock],
  [`\\b(${UP_TO} )(1[3-9]|2[0-3]|0\\d) (?:h|hrs)\\b${NO_LENGTH}${MINUTES}`, on24HourClock],
  [`\\b((?:today|tomorrow|${WEEKDAYS.join('|')}) )(\\d\\d?) h\\b${MINUTES}$`, on24HourClock],
];

let rewrites: [RegExp, Rewrite[1]][] | undefined;

export function plainWords(phrase: string): string {
  rewrites ??= REWRITES.map(([pattern, replacement]) => [new RegExp(pattern, 'g'), replacement]);
  let text = phrase;
  for (const [pattern, replacement] of rewrites) {
    text =
      typeof replacement === 'string'
        ? text.replace(pattern, replacement)
        : text.replace(pattern, (_, ...groups) => replacement(...groups));
  }
  return text.trim();
}

/** A pattern for a whole text, and what its groups mean. `undefined` leaves it to the next form. */
export type Form<Context, Meaning> = [
  pattern: string,
  read: (context: Context, ...groups: string[]) => Meaning | undefined,
];

/** Reads a text by the first form that takes all of it. A group that took no part is empty. */
export function reader<Context, Meaning>(
  forms: Form<Context, Meaning>[],
): (text: string, context: Context) => Meaning | undefined {
  const compiled = forms.map(([pattern, read]) => [new RegExp(`^(?:${pattern})$`), read] as const);
  return (text, context) => {
    for (const [pattern, read] of compiled) {
      const groups = pattern.exec(text)?.slice(1);
      const meaning = groups && read(context, ...groups.map((group) => group ?? ''));
      if (meaning !== undefined) return meaning;
    }
    return undefined;
  };
}
