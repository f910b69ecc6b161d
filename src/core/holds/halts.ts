import { type Actor, actorName, type Halt, personOf, samePerson } from '../../journal/control-events.js';

export function scopeName({ session_id, agent }: Pick<Halt, 'session_id' | 'agent'>): string {
  if (session_id !== undefined) return `session ${session_id}`;
  return agent === undefined ? 'everything' : `agent ${agent}`;
}

export const isAnothers = (halt: Halt, by: Actor): boolean =>
  halt.shared ?? !samePerson(personOf(halt.by), personOf(by));

/** Why this approver may not lift a halt, if they may not. */
export function whyNotLifted(halt: Halt, by: Actor, isAdmin: boolean): string | undefined {
  if (isAdmin || !isAnothers(halt, by)) return undefined;
  const whose = halt.shared ? 'Several people have' : `${actorName(halt.by)} has`;
  return `${whose} halted ${scopeName(halt)}. Only an admin can lift another's halt.`;
}
