/** The frame around every page: signing in, the menu, and whether the host is in reach. */

import type { VNode } from 'preact';
import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from 'preact/hooks';
import { allOf } from '../../host/operations/define/route.ts';
import { api } from './data/api.ts';
import { connection, stayLive } from './data/live.ts';
import { href, type Place, place } from './data/place.ts';
import { useQuery } from './data/query.ts';
import { signOut, token } from './data/session.ts';
import { useViewer, ViewerContext } from './data/viewer.ts';
import { SignIn } from './pages/sign-in.tsx';
import { MENU, pageAt } from './routes.tsx';
import { Overlays } from './ui/actions.tsx';
import icon from './ui/icon.svg';
import { Badge, Notice } from './ui/parts.tsx';
import { Loaded } from './ui/states.tsx';

const CONNECTION = {
  connecting: ['plain', 'Connecting'],
  live: ['good', 'Live'],
  lost: ['bad', 'Disconnected'],
} as const;

function Bar({ at }: { at: Place }): VNode {
  const { name, readOnly } = useViewer().caller;
  const [tone, state] = CONNECTION[connection.value];
  return (
    <header class="bar">
      <span class="brand">
        <img src={icon} alt="" width={22} height={22} />
        Pinhold
      </span>
      <nav aria-label="Pages">
        {MENU.map(({ label, pages: [first, ...others] }) => (
          <a
            key={label}
            href={href(first, { agent: first && at.params.agent })}
            aria-current={[first, ...others].includes(at.page) ? 'page' : undefined}
          >
            {label}
          </a>
        ))}
      </nav>
      <div class="row who">
        <span class={`pulse ${tone}`}>{state}</span>
        {readOnly && <Badge tone="plain">Read-only</Badge>}
        <span class="muted name">{name}</span>
        <button type="button" class="quiet" onClick={() => signOut(null)}>
          Sign out
        </button>
      </div>
    </header>
  );
}

function Guarded({ at }: { at: Place }): VNode {
  const [error] = useErrorBoundary();
  if (!error) return pageAt(at);
  return (
    <Notice tone="bad">
      <strong>This page could not be drawn</strong>
      <p>{String(error)}</p>
      <p>If the host was upgraded, reload the page.</p>
    </Notice>
  );
}

function Frame(): VNode {
  const at = place.value;
  const isLost = connection.value === 'lost';
  const main = useRef<HTMLElement>(null);
  const view = `${at.page} ${at.params.id ?? ''}`;
  const shown = useRef(view);

  // As after following a link to another document.
  useLayoutEffect(() => {
    if (shown.current === view) return;
    shown.current = view;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [view]);

  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to content
      </button>
      <Bar at={at} />
      {isLost && (
        <div class="outage" role="alert">
          <strong>The host is not answering.</strong> This is the last that it said. The page
          catches up by itself once the host is back.
        </div>
      )}
      <main ref={main} tabIndex={-1}>
        <Guarded key={view} at={at} />
      </main>
      <Overlays />
    </>
  );
}

function SignedIn(): VNode {
  useEffect(stayLive, []);
  const viewer = useQuery(async () => {
    const agents = allOf((after) => api.listAgents({ after, limit: 500 }));
    return Promise.all([api.getCaller(), agents]).then(([caller, agents]) => ({ caller, agents }));
  }, []);

  // The address may be from an earlier session, and name an agent that this token cannot see.
  const own = viewer.data?.caller.agent;
  const { page, params } = place.value;
  const named = page === 'agent' ? params.id : params.agent;
  const isForeign = Boolean(own && named && named !== own);
  useEffect(() => {
    if (isForeign)
      location.replace(href(MENU.find(({ pages }) => pages.includes(page))?.pages[0] ?? ''));
  }, [isForeign]);

  if (!viewer.data || isForeign) {
    return (
      <main class="alone">
        <Loaded query={viewer}>{() => null}</Loaded>
        {viewer.error && (
          <button type="button" onClick={() => signOut(null)}>
            Sign out
          </button>
        )}
      </main>
    );
  }
  return (
    <ViewerContext.Provider value={viewer.data}>
      <Frame />
    </ViewerContext.Provider>
  );
}

export function App(): VNode {
  const secret = token.value;
  return secret ? <SignedIn key={secret} /> : <SignIn />;
}
