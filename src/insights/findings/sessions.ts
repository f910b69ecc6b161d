import { initialStates } from './detectors/index.js';
import { emptySample, include } from './median.js';
import { limitsIn, type Memory, type Session } from './memory.js';
import type { DetectorInput } from './detector-input.js';
import { afterCleanSession, afterIncident, initialTrust, type TrustScore } from './trust.js';

const idleMs = (memory: Memory): number => limitsIn(memory).idle_minutes * 60_000;

function rate({ trust }: Memory, { member, workspace }: Session, change: (score: TrustScore) => TrustScore): void {
  if (member !== null) trust.put(member, change(trust.peek(member) ?? initialTrust(member, workspace)));
}

function end(memory: Memory, key: string): void {
  const session = memory.sessions.peek(key)!;
  memory.sessions.remove(key);
  const { calls } = session.detectors.TOOL_ABUSE;
  if (calls > 0) include(memory.calls.use(session.agent ?? '', emptySample), calls);
  if (session.clean) rate(memory, session, (score) => afterCleanSession(score, new Date(session.lastAt).toISOString()));
}

/** The stalest session, if it is over by `now`. One stamped far ahead by a wrong clock must not keep the rest open. */
export function idleSession(memory: Memory, now: number): string | undefined {
  const [key] = memory.sessions.keys();
  return key !== undefined && Math.abs(now - memory.sessions.peek(key)!.lastAt) >= idleMs(memory) ? key : undefined;
}

export function endIdleSessions(memory: Memory, now: number): void {
  for (let key; (key = idleSession(memory, now)) !== undefined;) end(memory, key);
}

/** The session that an input belongs to. A member's requests that name none are kept together. */
export function sessionOf(memory: Memory, { sessionId, member, agent, trace, at }: DetectorInput): Session {
  const { sessions } = memory;
  const session = sessions.use(sessionId === null ? `member ${member ?? ''}` : `session ${sessionId}`, () => {
    const [stalest] = sessions.keys();
    if (sessions.size === sessions.most) end(memory, stalest!);
    return { lastAt: at, member: null, agent: null, workspace: null, clean: true, detectors: initialStates() };
  });
  session.lastAt = at;
  session.agent = agent ?? session.agent;
  session.workspace = trace?.workspace ?? session.workspace;
  if (member !== undefined && member !== session.member) {
    session.member = member;
    rate(memory, session, (score) => score);
  }
  return session;
}

export function holdAgainst(memory: Memory, session: Session, at: string): void {
  rate(memory, session, (score) => afterIncident(score, at));
}
