import type { Halt } from '../../journal/control-events.js';
import { sessionOf } from '../../journal/events.js';
import type { Fold } from '../../journal/fold.js';
import type { Journal } from '../../journal/journal.js';
import { similar } from '../../policy/suggest.js';
import { scopeName } from './halts.js';
import { sameAgent } from './controls.js';

const MAX_AGENTS = 1000;
/** What adapters record of a session. A halt names one too, but has not seen it. */
const events = ['verdict', 'observed', 'trace', 'thread', 'usage', 'suspect_prompt', 'alert'] as const;

export type HaltReply = Halt & { readonly warning?: string; readonly similar?: readonly string[] };

/** The names of the agents that have been seen. The journal has an index of sessions, but none of these. */
export const agentsFold: Fold<string[]> = {
  name: 'agents/1',
  events,
  initial: () => [],
  evolve(names, { event }) {
    if ('agent' in event && event.agent && !names.includes(event.agent) && names.push(event.agent) > MAX_AGENTS)
      names.shift();
  },
};

/** Adds a warning to a halt on a name that no adapter has seen, which is most likely misspelt. */
export async function checkHalt(halt: Halt, journal: Journal, agents: () => Promise<string[]>): Promise<HaltReply> {
  const { event, session_id, agent } = halt;
  const name = session_id ?? agent;
  if (event === 'unhalt' || name === undefined) return halt;
  const sessions = async (sessionId: string | undefined, limit: number): Promise<string[]> =>
    (await journal.page({ events, sessionId }, { limit })).entries.flatMap((entry) => sessionOf(entry.event) ?? []);

  const known = await (agent === undefined ? sessions(name, 1) : agents());
  if (known.some((other) => sameAgent(other, name))) return halt;
  const near = similar(name, agent === undefined ? await sessions(undefined, 200) : known);
  const hint = near.length > 0 ? `Did you mean ${near.map((other) => `"${other}"`).join(' or ')}?` : 'Check the name.';
  const warning = `The halt on ${scopeName(halt)} is recorded, but it matches nothing yet: the bridge has not seen that name. ${hint}`;
  return { ...halt, warning, similar: near };
}
