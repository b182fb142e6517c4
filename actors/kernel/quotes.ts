/** The parts of the host's sentences that are not its own words. The dashboard bundles this file. */

const QUOTED = /("(?:[^"\\\n]|\\.)*"|“[^“”\n]*”|`[^`\n]*`)/;

/** Replaces what is not in quotes. What is may be somebody's words, or the arguments of a call. */
export function outsideQuotes(
  text: string,
  pattern: RegExp,
  replacement: (found: string) => string,
): string {
  return text
    .split(QUOTED)
    .map((part, index) => (index % 2 === 1 ? part : part.replace(pattern, replacement)))
    .join('');
}

/** A notice may end with the agent's answer, which is in the agent's own words. */
export function splitAnswer(notice: string): [hosts: string, answer: string] {
  const start = notice.indexOf("\n\nThe agent's answer:\n");
  return start < 0 ? [notice, ''] : [notice.slice(0, start), notice.slice(start)];
}

/** Ends the result of an uncertain write. People are shown the result without it. */
export const ADVICE_TO_MODEL =
  ' A person has been asked. Do not repeat it; end your turn and you will be woken.';
