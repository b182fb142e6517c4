/** Phrases that the rules would read, but that are as likely to mean something else. */

import { MONTH, plainWords, WEEKDAY } from './words.ts';

type Lookalike = [pattern: string, doubt: string];

const TIME_OR_DATE = 'may be a time or a date. Write a time as 10:15, or name the month.';
const TIME_OR_LENGTH =
  'may be a time of day or a length of time. Write "at 15:00" or "in 15 hours".';

/** As typed, without the words that lead in. */
const IN_FIGURES: Lookalike[] = [
  [
    '(?: \\d\\d?:\\d\\d ?-\\d\\d(?::\\d\\d)?|t\\d\\d:\\d\\d-(?:1[3-9]|2\\d):\\d\\d)\\.?$',
    'may end in a range of hours or in an offset. Give one time, as in 2027-03-05T09:00-05:00.',
  ],
  ['^(?:0?\\d|1[0-2])\\.(?:15|20|25|30)\\.?$', TIME_OR_DATE],
  ['^(?:1[3-9]|2[0-3])\\.(?:05|10)$', TIME_OR_DATE],
  [
    '^(?:[6-9]|1[0-2])-(?:1[3-9]|2[0-3])$',
    'may be a range of hours or a date. Give one time, or name the month.',
  ],
  [
    '(?:^| )[1-9]\\d{0,2}\\.\\d00 ?[a-z]+$',
    'may have a decimal point or a mark for thousands. Write the number without it.',
  ],
];

/** In plain words, by which an hour that can only be a time of day has become one. */
const IN_WORDS: Lookalike[] = [
  ['^(?:due )?at [\\d.]+ (?:s|m|d|w|h|sec|min|hr|hour|day|week|month|year)s?$', TIME_OR_LENGTH],
  ['^(?:due )?(?:by|until|till?|.* than) (?:1?\\d|2[0-4]) h$', TIME_OR_LENGTH],
  ['^(?:due|for|around|about|after) (?:1[3-9]|2[0-3]|0\\d) h$', TIME_OR_LENGTH],
  ['^(?:in )?0 (?:s|m|h|sec|second|min|minute|hr|hour)s?$', 'is no time at all. Write "now".'],
  [
    `^(?:by |until |next |this )*${WEEKDAY} (?:[1-9]|1\\d|2[0-3])$`,
    'may end in an hour or in a day of the month. Write "Friday at 5pm" or "Friday the 5th".',
  ],
  [
    `(?:${MONTH} \\d\\d?(?:th)?|\\d(?:th)? ${MONTH}) 1[0-8](?:00|15|30|45)$`,
    'may end in a time or in a year. Write a time as 15:00.',
  ],
];

const doubtIn = (text: string, lookalikes: Lookalike[]): string | undefined =>
  lookalikes.find(([pattern]) => new RegExp(pattern).test(text))?.[1];

/** Why the phrase cannot be trusted to mean one thing. `bare` is the phrase without its lead. */
export function doubtAbout(phrase: string, bare: string): string | undefined {
  return doubtIn(bare, IN_FIGURES) ?? doubtIn(plainWords(phrase), IN_WORDS);
}
