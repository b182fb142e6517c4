/** Conversations, the messages of one, and its pin register. */

import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { type Answer, api, hasCode } from '../../data/api.ts';
import { type Where, watched } from '../../data/live.ts';
import { go, href, type Params } from '../../data/place.ts';
import { type Query, usePages, useQuery } from '../../data/query.ts';
import { useAgent, useViewer } from '../../data/viewer.ts';
import { type Action, Actions } from '../../ui/actions.tsx';
import { AgentChoice, Search } from '../../ui/filters.tsx';
import { audienceOf, words } from '../../ui/format.ts';
import { Badge, Page, Panel } from '../../ui/parts.tsx';
import { placeOf, prose, requestText } from '../../ui/prose.ts';
import { Empty, Listing, Loaded } from '../../ui/states.tsx';
import { Composer } from './composer.tsx';
import { Messages } from './messages.tsx';
import { Reminders } from './reminders.tsx';

/** `null` until its first message. */
type Conversation = Answer<'getConversation'> | null;

function findConversation(where: Where): Promise<Conversation> {
  return api.getConversation(where).catch((error) => {
    if (hasCode(error, 'not_found') && error.message.startsWith('conversation:')) return null;
    throw error;
  });
}

function start(agent: string): Action {
  return {
    label: 'New conversation',
    of: [agent],
    subject: `With ${agent}`,
    about: 'It is private to you, and has a history and pins of its own.',
    fields: [{ name: 'conversation', label: 'Name', required: true }],
    done: 'Send a message to start it.',
    async run({ conversation = '' }) {
      const taken = await findConversation({ agent, conversation });
      if (taken) {
        throw new Error(
          `conversation: there is already a conversation "${conversation}", open to ${audienceOf(taken.audience)}. Choose another.`,
        );
      }
      go('chat', { agent, conversation });
    },
  };
}

function Conversations({ agent, conversation, search }: Where & { search: string }): VNode {
  const filter = { agent, search: search.trim() || undefined };
  const pages = usePages(api.listConversations, { ...filter, limit: 20 }, 'conversations');
  return (
    <Panel title="Conversations">
      <Search />
      <Listing pages={pages} empty={<Empty title={search ? 'None matches' : 'None yet'} />}>
        {(items) => (
          <ul class="conversations">
            {items.map(({ id, latest, audience }) => (
              <li key={id}>
                <a
                  href={href('chat', { agent, conversation: id, search })}
                  aria-current={id === conversation}
                >
                  <strong>{placeOf(id)}</strong>
                  <span class="muted small">Open to {audienceOf(audience)}</span>
                  <span class="muted small">
                    {latest?.role === 'notice' ? prose(latest.text) : latest?.text}
                  </span>
                </a>
              </li>
            ))}
          </ul>
        )}
      </Listing>
    </Panel>
  );
}

function Pins({ query }: { query: Query<Conversation> }): VNode {
  return (
    <Panel title="Pins">
      <Loaded query={query}>
        {(found) =>
          found?.pins.length ? (
            <ul class="items pins">
              {found.pins.map(({ key, kind, body }) => (
                <li key={key}>
                  <div class="row spread">
                    {kind === 'ordinary' && <code>{key}</code>}
                    <Badge tone={kind === 'commitment' ? 'busy' : 'plain'}>{words(kind)}</Badge>
                  </div>
                  <p class="text small">{kind === 'service' ? prose(body) : requestText(body)}</p>
                </li>
              ))}
            </ul>
          ) : (
            <Empty title="Nothing is pinned">The agent sees its pins on every model call.</Empty>
          )
        }
      </Loaded>
    </Panel>
  );
}

function Thread({ found, ...where }: Where & { found: Conversation }): VNode {
  const { name, readOnly } = useViewer().caller;
  let obstacle: string | undefined;
  if (found && !found.audience.some((person) => person === name || person === '*'))
    obstacle = 'You are not in this conversation, so you cannot write here.';
  if (found?.connector) obstacle = `This conversation is on ${found.connector}. Reply there.`;
  if (readOnly) obstacle = 'This token is read-only.';

  return (
    <>
      <p class="muted text">Open to {audienceOf(found?.audience ?? [name])}</p>
      {found ? (
        <Messages {...where} isBusy={found.busy} holdup={found.holdup} />
      ) : (
        <Empty title="No messages yet">Ask {where.agent} a question, or give it some work.</Empty>
      )}
      {obstacle ? (
        <p class="muted composer">{obstacle}</p>
      ) : (
        <Composer key={JSON.stringify(where)} {...where} />
      )}
    </>
  );
}

export function Chat({ params }: { params: Params }): VNode {
  const { caller } = useViewer();
  const agent = useAgent();
  const { conversation = `dashboard:${caller.name}`, search = '' } = params;
  const where = { agent, conversation };
  const query = useQuery(() => findConversation(where), [where]);
  useEffect(() => {
    watched.value = { agent, conversation };
    return () => {
      watched.value = null;
    };
  }, [agent, conversation]);
  const chart = query.data && (
    <a href={href('actor', { agent, id: query.data.actor })}>Statechart</a>
  );

  return (
    <Page
      title="Chat"
      tools={
        <>
          <AgentChoice />
          <Actions of={[start(agent)]} />
        </>
      }
    >
      <div class="chat">
        <Panel title={placeOf(conversation)} tools={chart}>
          <Loaded query={query}>{(found) => <Thread {...where} found={found} />}</Loaded>
        </Panel>
        <div class="stack">
          <Pins query={query} />
          {query.data && 'listDue' in api && <Reminders {...where} />}
        </div>
        <Conversations {...where} search={search} />
      </div>
    </Page>
  );
}
