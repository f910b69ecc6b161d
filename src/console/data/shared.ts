import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Actor } from '../../journal/control-events.js';
import type { Me } from '../../service/api/replies.js';
import type { Resource } from './hooks.js';
import type { Waiting } from './inbox.js';

/** What every view can use: who has signed in, and the holds and halts, which the frame keeps fresh. */
export interface Shared {
  readonly me: Me;
  readonly waiting: Resource<Waiting>;
}

/** Enough of the viewer for the page to foresee what the bridge will say to an approval or an unhalt. */
export const actorOf = ({ name, person, groups }: Me): Actor => ({
  name,
  via: person === undefined ? 'token' : 'key',
  member: person,
  groups,
});

export const SharedContext = createContext<Shared | null>(null);

export const useShared = (): Shared => useContext(SharedContext)!;
