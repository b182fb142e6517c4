/** Which page is shown. It is all in the address, so that any view can be linked to. */

import { signal } from '@preact/signals';

export type Params = Record<string, string | undefined>;

export interface Place {
  page: string;
  params: Params;
}

function current(): Place {
  const [, page = '', query] = /^#\/([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { page, params: Object.fromEntries(new URLSearchParams(query)) };
}

export const place = signal(current());
addEventListener('hashchange', () => {
  place.value = current();
});

export function href(page: string, params: Params = {}): string {
  const given = Object.entries(params).filter((entry): entry is [string, string] => !!entry[1]);
  return `#/${page}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
}

export function go(page: string, params?: Params): void {
  location.hash = href(page, params);
}

/** Changes a filter of this page, and adds nothing to the browser's history. */
export function refine(changes: Params): void {
  const { page, params } = place.value;
  history.replaceState(history.state, '', href(page, { ...params, ...changes }));
  place.value = current();
}
