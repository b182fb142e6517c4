import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { api, type Item } from '../../data/api.ts';
import { provisional, type Where } from '../../data/live.ts';
import { href } from '../../data/place.ts';
import { usePages } from '../../data/query.ts';
import { Markdown } from '../../ui/markdown.tsx';
import { Time } from '../../ui/parts.tsx';
import { prose } from '../../ui/prose.ts';
import { Loaded, Pager } from '../../ui/states.tsx';
import { Explain } from '../../ui/term.tsx';
import { attachmentsIn } from './attachments.tsx';

const PAGE_MESSAGES = 50;
/** A reader who is this near the end is taken along when more comes. */
const NEAR_END_PX = 60;

function Message({ where, message }: { where: Where; message: Item<'listMessages'> }): VNode {
  const { agent } = where;
  const { role, from, text, at, commitment, attachments } = message;
  return (
    <article class={`message ${role === 'notice' ? 'from-host' : `from-${role}`}`}>
      <header class="row muted small">
        <strong>{{ user: from, agent, notice: 'Pinhold' }[role]}</strong>
        <Time at={at} />
        {commitment && <a href={href('commitment', { agent, id: commitment })}>Commitment</a>}
        {role === 'notice' && <Explain text={text} />}
      </header>
      {role === 'user' ? (
        <p class="text">{text}</p>
      ) : (
        <Markdown text={role === 'notice' ? prose(text) : text} />
      )}
      {attachmentsIn(where, attachments)}
    </article>
  );
}

async function pageOf({ after, ...where }: Where & { after?: string }) {
  // Read first, so that a turn which has ended has its reply in the list.
  const { answering } = await api.getConversation(where);
  const page = await api.listMessages({ ...where, newestFirst: true, limit: PAGE_MESSAGES, after });
  const isAnswered = page.items.some(({ id, role }) => role === 'agent' && id === answering);
  return { ...page, answering: after || isAnswered ? null : answering };
}

interface MessagesProps extends Where {
  isBusy: boolean;
  holdup: string | null;
}

export function Messages({ isBusy, holdup, ...where }: MessagesProps): VNode {
  const { agent } = where;
  const pages = usePages(pageOf, where);
  const writing = provisional.value?.turn === pages.data?.answering ? provisional.value : null;
  const log = useRef<HTMLDivElement>(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (isFollowing.current) log.current?.scrollTo(0, log.current.scrollHeight);
  });

  return (
    <>
      <div
        ref={log}
        class="messages"
        role="log"
        aria-label="Messages"
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          isFollowing.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
        }}
      >
        <Loaded query={pages}>
          {({ items }) =>
            items
              .toReversed()
              .map((message) => (
                <Message key={`${message.role} ${message.id}`} where={where} message={message} />
              ))
          }
        </Loaded>
        {writing && (
          <article class="message from-agent" aria-busy="true">
            <header class="row muted small">
              <strong>{agent}</strong>
              Not final
            </header>
            <Markdown text={writing.text} />
          </article>
        )}
        {holdup ? (
          <p class="pulse warn">{holdup}</p>
        ) : (
          isBusy && <p class="pulse busy">{agent} is working</p>
        )}
      </div>
      <Pager pages={pages} labels={['Newer', 'Older']} />
    </>
  );
}
