import { BehaviorSubject } from 'rxjs';
import { type Query, secret, withQuery } from './api.js';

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
    secret.next(token ?? null);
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
  history.replaceState(null, '', link);
  route.next(readRoute());
}

/** Filters live in the address, so that a view can be shared or reloaded. */
export function setParams(changes: Query): void {
  const { view, id, params } = route.value;
  replaceRoute(linkTo(view, id, { ...params, ...changes }));
}
