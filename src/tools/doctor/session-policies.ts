import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { parseShape } from '../../adapters/trueforge/api/wire.js';
import type { Admin, Session } from './admin.js';

const policyEvent = z.object({
  policies: z.array(
    z.object({ server_name: z.string(), name: z.string(), policy: z.object({ expire_at: z.string().nullish() }) }),
  ),
});

/** A tool that someone allowed for a whole session. */
export interface SessionPolicy {
  readonly server: string;
  readonly tool: string;
  readonly expiresAt?: string;
}

async function readPolicies(admin: Admin, sessionId: string): Promise<SessionPolicy[]> {
  const found: SessionPolicy[] = [];
  let pageToken: string | undefined;
  do {
    const page = await admin.events(sessionId, { pageToken });
    for (const { event } of page.items.filter(({ event }) => event.type === 'user.tool_approval_policy')) {
      for (const { server_name, name, policy } of parseShape(policyEvent, event, 'An approval policy').policies) {
        found.push({ server: server_name, tool: name, expiresAt: policy.expire_at ?? undefined });
      }
    }
    pageToken = page.next;
  } while (pageToken !== undefined);
  return found;
}

/** Makes a finder of the `allow_session` policies in force, which show only among a session's events. */
export function policyFinder(admin: Admin): (session: Session, now: number) => Promise<SessionPolicy[]> {
  // By the turn that ended last. Nothing can be set until another starts, so its session is read once.
  const known = new LRUCache<string, SessionPolicy[]>({ max: 10_000 });
  return async ({ id, last_turn_details: turn }, now) => {
    // Every version that has these policies also describes the last turn.
    if (!turn) return [];
    const policies = known.get(turn.id) ?? (await readPolicies(admin, id));
    if (!['running', 'paused'].includes(turn.state.status)) known.set(turn.id, policies);
    const live = policies.filter(({ expiresAt = '' }) => !(admin.trueforge.localTime(Date.parse(expiresAt)) <= now));
    return [...new Map(live.map((policy) => [JSON.stringify([policy.server, policy.tool]), policy])).values()];
  };
}
