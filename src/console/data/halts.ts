import type { Halt } from '../../journal/control-events.js';
import type { Names, SessionItem } from '../../service/api/replies.js';
import { type ApiError, get } from './api.js';
import { useResource } from './hooks.js';

/** Null for a session that the journal has nothing on. */
export const findSession = (id: string): Promise<SessionItem | null> =>
  get<SessionItem>('session', { id }).catch((error: ApiError) => (error.status === 404 ? null : Promise.reject(error)));

async function isSeen({ session_id, agent }: Halt): Promise<boolean> {
  if (session_id !== undefined) return (await findSession(session_id)) !== null;
  if (agent === undefined) return true;
  return (await get<Names>('names')).agents.some((name) => name.toLowerCase() === agent.toLowerCase());
}

/** A halt on a misspelt name must not look as if it had stopped something. */
export const useMatchesNothing = (halt: Halt): boolean =>
  useResource(() => isSeen(halt), [halt.session_id, halt.agent], 10_000).value === false;
