import { BehaviorSubject } from 'rxjs';
import { isSendable, type Query, secret, signOut, whySignedOut, withQuery } from './api.js';

const WRONG_LINK = 'That link did not sign you in: its token or key is wrong, cut short or no longer in force.';

/** What follows the `#`: `/view/id?params`. */
export interface Route {
  readonly view: string;
  readonly id?: string;
  readonly params: Readonly<Record<string, string | undefined>>;
}

/** A link may sign in with `#token=…`, which no server is sent and which leaves the address at once. */
function readRoute(): Route {
  if (location.hash.startsWith('#token=')) {
    const { token, ...params } = Object.fromEntries(new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')));
    history.replaceState(null, '', withQuery('#/', params));
    if (token && isSendable(token)) {
      whySignedOut.next(WRONG_LINK);
      secret.next(token);
    } else signOut(WRONG_LINK);
  }
  const [, view = '', id = '', query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)/.exec(location.hash) ?? [];
  // Unlike decodeURIComponent, this does not throw on a mistyped address.
  const decoded = new URLSearchParams(`id=${id}`).get('id');
  return { view, id: decoded || undefined, params: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = new BehaviorSubject(readRoute());
addEventListener('hashchange', () => route.next(readRoute()));

export const linkTo = (view: string, id?: string, params?: Query): string =>
  withQuery(`#/${view}${id === undefined ? '' : `/${new URLSearchParams({ id }).toString().slice(3)}`}`, params);

/** Changes the address with no new step in the browser's history. */
export function replaceRoute(link: string): void {
  history.replaceState(history.state, '', link);
  route.next(readRoute());
}

/** A panel has an address and a step in the browser's history, so Back closes it and leaves the view as it was. */
function open(link: string): void {
  history.pushState({ isPanel: true }, '', link);
  route.next(readRoute());
}

function close(link: string): void {
  if ((history.state as { isPanel?: true } | null)?.isPanel) history.back();
  else replaceRoute(link);
}

export const openPanel = (id: string): void => open(linkTo(route.value.view || 'verdicts', id, route.value.params));

export const closePanel = (): void => close(linkTo(route.value.view, undefined, route.value.params));

function linkWith(changes: Query): string {
  const { view, id, params } = route.value;
  return linkTo(view, id, { ...params, ...changes });
}

/** A form is a panel that any view can have over it, so a parameter names it. */
export const openForm = (name: string, value: string): void => open(linkWith({ [name]: value }));

export const closeForm = (name: string): void => close(linkWith({ [name]: undefined }));

/** Filters live in the address, so that a view can be shared or reloaded. */
export const setParams = (changes: Query): void => replaceRoute(linkWith(changes));
