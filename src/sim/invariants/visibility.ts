/** Who may see what, worked out from what people and the platform said and from no row of the host's. */

import { ROOMS } from '../cast/prompt.ts';
import type { Act } from '../world/record.ts';
import type { World } from '../world/world.ts';

export class Visibility {
  readonly #world: World;
  readonly #members: Map<string, string[]> = new Map(Object.entries(ROOMS));
  /** By commitment, the conversations that it is shared with. */
  readonly #shares: Map<string, Set<string>> = new Map();
  /** The commitments that were revoked or erased. */
  readonly hidden: Set<string> = new Set();
  /** Commands link no more than two people. */
  #linked: string[] = [];
  #offeredCode: { by: string; words: string } | undefined;

  constructor(world: World) {
    this.#world = world;
  }

  #identitiesOf(person: string): string[] {
    return this.#linked.includes(person) ? this.#linked : [person];
  }

  #originOf(id: string): string {
    return this.#world.nameOf(this.#world.tables.get('commitments', { id })?.origin ?? '');
  }

  /** A message has been taken in. If it was a command, `answer` is what its sender was told. */
  hear(message: Act['input'], answer = ''): void {
    const [here, from, text] = [`${message.conversation}`, `${message.from}`, `${message.text}`];
    const { members, audience = [] } = message as { members?: string[]; audience?: string[] };
    if (members || !this.#members.has(here))
      this.#members.set(here, [from, ...(members ?? audience)]);

    if (text === '/link') this.#offeredCode = { by: from, words: answer };
    else if (text === '/link off') this.#linked = this.#linked.filter((one) => one !== from);
    else if (answer.startsWith('Linked') && this.#offeredCode?.words.includes(text))
      this.#linked = [from, this.#offeredCode.by];

    const [, command, id = ''] = /^\/(share|unshare) (\S+)/.exec(text) ?? [];
    const requester = command && this.#world.tables.get('commitments', { id })?.requester;
    if (!requester || !this.#identitiesOf(from).includes(requester)) return;
    const shares = this.#shares.get(id) ?? new Set();
    this.#shares.set(id, shares);
    if (command === 'share') shares.add(here);
    else if (here === this.#originOf(id)) shares.clear();
    else shares.delete(here);
  }

  maySee(here: string, source: string): boolean {
    const [viewers, owners = []] = [this.#members.get(here), this.#members.get(source)];
    const isOwner = (one: string): boolean => owners.includes(one) || owners.includes('*');
    return here === source || !!viewers?.every((one) => this.#identitiesOf(one).some(isOwner));
  }

  maySeeWork(here: string, id: string): boolean {
    if (this.hidden.has(id)) return false;
    return this.maySee(here, this.#originOf(id)) || !!this.#shares.get(id)?.has(here);
  }

  /** Whoever may read a conversation may find what was said there of work that is shared with it. */
  mayHearOf(here: string, id: string): boolean {
    return [...this.#members.keys(), here].some(
      (there) => this.maySee(here, there) && this.maySeeWork(there, id),
    );
  }

  /** Whether anything at all from `source` may be shown. */
  maySeeSome(here: string, source: string): boolean {
    const isShown = (id: string): boolean =>
      this.#originOf(id) === source && this.maySeeWork(here, id);
    return this.maySee(here, source) || [...this.#shares.keys()].some(isShown);
  }
}
