/** What a read looks like while it loads, when it fails and when it finds nothing. */

import type { ComponentChildren, VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { hasCode, lookAgain } from '../data/api.ts';
import type { Paged, Query } from '../data/query.ts';
import { Notice } from './parts.tsx';
import { prose } from './prose.ts';

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

function Failure({ error }: { error: Error }): VNode {
  const isMissing = hasCode(error, 'not_found');
  return (
    <Notice tone="bad">
      <strong>{isMissing ? 'Not found' : 'This could not be loaded'}</strong>
      <p>{prose(error.message)}</p>
      <button type="button" onClick={lookAgain}>
        Try again
      </button>
    </Notice>
  );
}

interface LoadedProps<T> {
  query: Query<T>;
  children(data: T): ComponentChildren;
}

export function Loaded<T>({ query: { data, error }, children }: LoadedProps<T>): VNode {
  if (data === undefined) {
    return error ? (
      <Failure error={error} />
    ) : (
      <div class="loading" role="progressbar" aria-label="Loading" />
    );
  }
  // The page as a whole says when the host is out of reach.
  const isNews = error && !hasCode(error, 'unreachable');
  return (
    <>
      {isNews && <Failure error={error} />}
      {children(data)}
    </>
  );
}

interface PagerProps {
  pages: Paged<unknown>;
  labels?: [back: string, forward: string];
}

/** Its buttons stay in place and in the tab order at either end, so that focus is not lost. */
export function Pager({ pages, labels = ['Previous', 'Next'] }: PagerProps): VNode | null {
  const { page, back, forward } = pages;
  const wasShown = useRef(false);
  wasShown.current ||= Boolean(back ?? forward);
  if (!wasShown.current) return null;

  return (
    <div class="pager">
      <button type="button" aria-disabled={!back} onClick={back}>
        {labels[0]}
      </button>
      <span class="muted">Page {page}</span>
      <button type="button" aria-disabled={!forward} onClick={forward}>
        {labels[1]}
      </button>
    </div>
  );
}

interface ListingProps<T> {
  pages: Paged<{ items: T[] }>;
  empty: VNode;
  children(items: T[]): ComponentChildren;
}

export function Listing<T>({ pages, empty, children }: ListingProps<T>): VNode {
  const nothing = pages.page === 1 ? empty : <Empty title="Nothing is left on this page" />;
  return (
    <>
      <Loaded query={pages}>{({ items }) => (items.length > 0 ? children(items) : nothing)}</Loaded>
      <Pager pages={pages} />
    </>
  );
}
