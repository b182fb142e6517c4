import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { api, type Item } from '../../data/api.ts';
import { provisional } from '../../data/live.ts';
import { href } from '../../data/place.ts';
import { usePages } from '../../data/query.ts';
import { Markdown } from '../../ui/markdown.tsx';
import { Time } from '../../ui/parts.tsx';
import { prose } from '../../ui/prose.ts';
import { Loaded, Pager } from '../../ui/states.tsx';
import { Explain } from '../../ui/term.tsx';
import { Attachment } from './attachments.tsx';

const PAGE_MESSAGES = 50;
/** A reader who is this near the end is taken along when more comes. */
const NEAR_END_PX = 60;

interface MessageProps {
  agent: string;
  conversation: string;
  message: Item<'listMessages'>;
}

function Message({ agent, conversation, message }: MessageProps): VNode {
  const { role, from, text, at, commitment, attachments = [] } = message;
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
      {attachments.map((file, position) => (
        <Attachment key={position} agent={agent} conversation={conversation} file={file} />
      ))}
    </article>
  );
}

interface MessagesProps {
  agent: string;
  conversation: string;
  isBusy: boolean;
  holdup: string | null;
}

export function Messages({ agent, conversation, isBusy, holdup }: MessagesProps): VNode {
  const pages = usePages(
    async (after) => {
      // Read first, so that a turn which has ended has its reply in the list.
      const { answering } = await api.getConversation({ agent, conversation });
      const query = { agent, conversation, newestFirst: true, limit: PAGE_MESSAGES, after };
      const page = await api.listMessages(query);
      const isAnswered = page.items.some(({ id, role }) => role === 'agent' && id === answering);
      return { ...page, answering: after || isAnswered ? null : answering };
    },
    [agent, conversation],
  );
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
                <Message
                  key={`${message.role} ${message.id}`}
                  agent={agent}
                  conversation={conversation}
                  message={message}
                />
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
