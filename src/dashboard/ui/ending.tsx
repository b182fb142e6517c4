/** The open work that a decision would end, shown before it is made. */

import type { VNode } from 'preact';
import type { Query } from '../data/query.ts';
import { count, number } from './format.ts';
import { Notice } from './parts.tsx';
import { Loaded } from './states.tsx';

export interface Work {
  id: string;
  title: string;
}

const MOST_LISTED = 50;

export function Ending({ query }: { query: Query<Work[]> }): VNode {
  return (
    <Loaded query={query}>
      {(work) =>
        work.length === 0 ? (
          <p class="muted">This ends no open commitment.</p>
        ) : (
          <Notice tone="warn">
            <strong>This ends {count(work.length, 'open commitment')} for good</strong>
            <ul class="plain-list ending">
              {work.slice(0, MOST_LISTED).map(({ id, title }) => (
                <li key={id}>{title}</li>
              ))}
              {work.length > MOST_LISTED && <li>and {number(work.length - MOST_LISTED)} more</li>}
            </ul>
          </Notice>
        )
      }
    </Loaded>
  );
}
