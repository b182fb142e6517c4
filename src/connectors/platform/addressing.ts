/** How a message shows that it is meant for the agent, or for the host. */

import { COMMAND_NAMES } from '../../../actors/features/composition.ts';

const COMMANDS = COMMAND_NAMES.join('|');
const SLASHED = new RegExp(`^/(${COMMANDS})(?=\\s|$)`, 'i');
const BANGED = new RegExp(`^!(?=(${COMMANDS})(\\s|$))`, 'i');
const SUGGESTED = new RegExp(`(?<=^|\\s)/(?=(${COMMANDS})([.,;)]?(\\s|$)))`, 'g');

export function isCommand(text: string): boolean {
  return SLASHED.test(text);
}

/** `!clear` stands for `/clear`, since Slack keeps the slash for itself and a link code travels on. */
export function withSlash(text: string): string {
  return text.replace(BANGED, '/');
}

/** Words the commands that a notice suggests as people must type them on such a platform. */
export function withBangs(notice: string): string {
  return notice.replace(SUGGESTED, '!');
}

/** Whether one of the names is there as a word of its own, in any letter case. */
export function usesName(text: string, names: readonly string[]): boolean {
  const words = (phrase: string): string =>
    ` ${(
      phrase
        .normalize('NFKC')
        .toLowerCase()
        .match(/[\p{L}\p{M}\p{N}]+/gu) ?? []
    ).join(' ')} `;
  const said = words(text);
  return names.map(words).some((name) => name.trim() !== '' && said.includes(name));
}
