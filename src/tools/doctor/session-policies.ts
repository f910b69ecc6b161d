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

const hasExpired = ({ expiresAt = '' }: SessionPolicy, now: number): boolean => Date.parse(expiresAt) <= now;

/** Finds `allow_session` policies, which show only among a session's events. */
export class SessionPolicies {
  /** By the turn that ended last. Nothing can be set until another starts, so its session is read once. */
  #known = new Map<string, SessionPolicy[]>();

  constructor(private readonly admin: Admin) {}

  async inForce({ id, last_turn_details: turn }: Session, now: number): Promise<SessionPolicy[]> {
    // Every version that has these policies also describes the last turn.
    if (!turn) return [];
    const policies = this.#known.get(turn.id) ?? (await readPolicies(this.admin, id));
    if (!['running', 'paused'].includes(turn.state.status)) this.#known.set(turn.id, policies);
    const live = policies.filter((policy) => !hasExpired(policy, now));
    return [...new Map(live.map((policy) => [JSON.stringify([policy.server, policy.tool]), policy])).values()];
  }

  forgetAllBut(sessions: readonly Session[]): void {
    const turns = new Set(sessions.map((session) => session.last_turn_details?.id));
    this.#known = new Map([...this.#known].filter(([turn]) => turns.has(turn)));
  }
}
