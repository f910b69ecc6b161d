import { z } from 'zod';
import { readTranscript } from '../../adapters/trueforge/api/session-reader.js';
import { resolveCall } from '../../adapters/trueforge/transcript/resolve.js';
import type { Admin, Session } from './admin.js';

// A turn takes its agent's selectors when it starts. If it pauses with a call that needed no approval, and that call
// needs one by the time of the answer, the turn fails and the results of its other calls are lost.

/** How often a list is read again for sessions that moved while it was being checked. */
const ROUNDS = 5;

/** Most sessions end in this, and need no more reading. */
const CLEAN_END = z.object({
  type: z.literal('turn.done'),
  state: z.object({ status: z.literal('done'), required_actions: z.tuple([]).nullish() }),
});

/** Why tighter selectors could break this session now, if they could. */
export async function riskTo(admin: Admin, { id, last_turn_details }: Session): Promise<string | undefined> {
  if (last_turn_details === null) return undefined;
  const [newest] = (await admin.events(id, { limit: 1 })).items;
  if (!newest || CLEAN_END.safeParse(newest.event).success) return undefined;

  const transcript = await readTranscript(admin, id);
  if (transcript.turn.status === 'running') return `Session ${id} is running, and its next pause could break.`;
  if (transcript.turn.unknownShape) return `Session ${id} waits in a way that the bridge cannot read.`;
  const unlisted = (transcript.pause({ early: true })?.waiting ?? [])
    .filter(({ waitsFor }) => waitsFor === 'resume')
    .map(({ call }) => resolveCall(call))
    .find(({ server }) => server !== null);
  return unlisted && `Session ${id} is paused with a call to ${unlisted.tool} that would then fail its turn.`;
}

/** The same for every session of a saved agent, however old. */
export async function riskToSessionsOf(admin: Admin, agentId: string): Promise<string | undefined> {
  const checked = new Map<string, string>();
  for (let round = 0; round < ROUNDS; round++) {
    const sessions = await admin.sessions(Infinity, agentId);
    const moved = sessions.filter(({ id, updated_at }) => checked.get(id) !== updated_at);
    if (moved.length === 0) return undefined;
    for (const session of moved) {
      const risk = await riskTo(admin, session);
      if (risk) return risk;
      checked.set(session.id, session.updated_at);
    }
  }
  return 'Its sessions keep starting turns, whose pauses could break.';
}
