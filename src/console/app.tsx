import type { VNode } from 'preact';
import { useEffect, useErrorBoundary, useMemo, useRef } from 'preact/hooks';
import type { Me } from '../service/api/replies.js';
import { get, secret } from './data/api.js';
import { useResource, useValue } from './data/hooks.js';
import { inboxReader, isSilent } from './data/inbox.js';
import { type Route, route } from './data/route.js';
import { SharedContext } from './data/shared.js';
import { Empty, Failure, Loaded, OutOfDate } from './parts/states.js';
import { Sidebar } from './sidebar.js';
import { SignIn } from './sign-in.js';
import { HaltForm } from './views/halt-form.js';
import { type View, VIEWS } from './views/index.js';

const WAITING_EVERY_MS = 1500;
const NOT_ANSWERING = new Error('The bridge is not answering.');

const holdIn = ({ view, id }: Route): string | undefined => (view === 'holds' ? id : undefined);

/** A view that cannot draw what it was sent says so, and leaves the others usable. */
function Guarded({ view: { Body }, at }: { view: View; at: Route }): VNode {
  const [error, reset] = useErrorBoundary(reportError) as [Error | undefined, () => void];
  return error ? <Failure error={error} retry={reset} /> : <Body {...at} />;
}

function Frame({ me }: { me: Me }): VNode {
  const at = useValue(route);
  const view = at.view ? VIEWS.find(({ title }) => title.toLowerCase() === at.view) : VIEWS[0];
  const readInbox = useMemo(inboxReader, []);
  const waiting = useResource(() => readInbox(holdIn(route.value)), [], WAITING_EVERY_MS);
  const silent = useValue(isSilent);
  const main = useRef<HTMLElement>(null);
  const holds = waiting.value?.total;

  useEffect(
    () => void (document.title = `${holds ? `(${holds}) ` : ''}${view?.title ?? 'Not found'} · trueforge-bridge`),
    [view, holds],
  );
  useEffect(() => scrollTo(0, 0), [view]);

  return (
    <SharedContext.Provider value={{ me, waiting }}>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <div class="shell">
        <Sidebar current={view} />
        <main ref={main} class="stack" tabIndex={-1}>
          {view ? (
            <Guarded key={view.title} view={view} at={at} />
          ) : (
            <Empty title="There is no such page">Check the link, or choose a view.</Empty>
          )}
        </main>
      </div>
      <HaltForm {...at} />
      <OutOfDate error={waiting.error ?? (silent ? NOT_ANSWERING : undefined)} />
    </SharedContext.Provider>
  );
}

function SignedIn(): VNode {
  const me = useResource(() => get<Me>('me'), []);
  return me.value ? (
    <Frame me={me.value} />
  ) : (
    <main class="sign-in">
      <Loaded of={me}>{() => null}</Loaded>
    </main>
  );
}

export function App(): VNode {
  const key = useValue(secret);
  return key ? <SignedIn key={key} /> : <SignIn />;
}
