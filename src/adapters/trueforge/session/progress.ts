import { keyOf, type ToolCall } from '../../../core/call.js';
import type { Governor } from '../../../core/governor.js';
import { MOVED_ON } from '../../../core/holds/due.js';
import { abandoned, byBridge, decided, settle, type Settlement } from '../../../core/holds/settlements.js';
import { finished, iso, maskName } from '../../../core/records.js';
import { isReported } from '../../../core/sessions/session-state.js';
import type { JournalSession } from '../../../core/sessions/journal-session.js';
import { alertKey } from '../../../core/sessions/session-state.js';
import type { Verdict } from '../../../journal/events.js';
import { succeeded } from '../../../policy/footprint.js';
import type { Judgement } from '../../../policy/judgement.js';
import { signsIn } from '../../../scanning/injection/scan.js';
import type { Activity, Pause, SessionUpdate } from '../transcript/updates.js';
import { STALE_AFTER_MS } from './pace.js';

type UpdateOf<Kind> = Extract<SessionUpdate<ToolCall>, { kind: Kind }>;

const IN_TRUEFORGE = {
  approved: { decision: 'allow', code: 'HOLD_APPROVED', settled_by: 'person', reason: 'Approved in TrueForge.' },
  denied: { decision: 'deny', code: 'HOLD_DENIED', settled_by: 'person', reason: 'Denied in TrueForge.' },
} as const satisfies Record<string, Settlement>;

const DELETED = abandoned('The session was deleted before this call was answered.');

function overridden(call: ToolCall, what: string, session: JournalSession, held?: true): void {
  const message = `${maskName(call.tool)} (${call.id}) ${what}`;
  session.alert(call.turnId, { type: 'VERDICT_OVERRIDDEN', subject: keyOf(call), message, held });
}

/** Someone has let a held call run. TrueForge does not say who, so it counts as approved only if an approver agrees. */
function onHeldCallRun(call: ToolCall, hold: Verdict, session: JournalSession): void {
  const decision = session.decisionOn(hold);
  session.append(settle(hold, decision?.approved ? decided(decision) : IN_TRUEFORGE.approved, session.now()));
  if (!decision) overridden(call, 'was held for an approver, but a client approved it in TrueForge.', session, true);
  else if (!decision.approved)
    overridden(call, `was approved in TrueForge although ${decision.by.name} denied it.`, session);
}

/** An old approval may be from before there was a bridge. */
const isStale = (at: number, session: JournalSession): boolean => session.ageOf(at) > STALE_AFTER_MS;

/** A client has approved a call that the bridge had not judged. */
function onUnjudgedRun(call: ToolCall, judged: Judgement | undefined, at: number, session: JournalSession): void {
  if (isStale(at, session)) return;
  const halt = session.halt();
  const first = 'was approved by a client in TrueForge before the bridge had judged it,';
  if (halt && halt.at < iso(session.now() - session.ageOf(at))) overridden(call, `${first} during a halt.`, session);
  else if (judged?.code === 'SOP_RULE') overridden(call, `${first} although ${judged.rule_id} blocks it.`, session);
  else if (judged?.decision === 'hold' && !session.pairing?.find(call)?.approver)
    overridden(call, `${first} although ${judged.rule_id} holds it for an approver.`, session, true);
}

/** The alert does not wait for the result, since a tool may run for hours or never return. */
function onApproval(call: ToolCall, at: number, session: JournalSession, governor: Governor): void {
  const key = keyOf(call);
  if (isReported(session.state, key, at) || isStale(at, session)) return;
  if (session.isDenied(call)) overridden(call, 'was approved in TrueForge although the bridge denied it.', session);
  else if (!session.state.statuses[key]) onUnjudgedRun(call, governor.byRules(call, session), at, session);
}

function onAnswer({ call, allowed, at }: UpdateOf<'answer'>, session: JournalSession, governor: Governor): void {
  const open = session.openVerdict(call);
  if (open?.decision !== 'hold') {
    if (allowed) onApproval(call, at, session, governor);
    else governor.recordOutcome(call, { ran: false, ok: false, at }, session);
  } else if (allowed) onHeldCallRun(call, open, session);
  else session.append(settle(open, IN_TRUEFORGE.denied, session.now()));
}

function onResult(result: UpdateOf<'result'>, session: JournalSession, governor: Governor): void {
  const { content, at, approved, repeatedIn } = result;
  const isDenied = session.isDenied(result.call);
  // A second run is a call of its own, whose tokens the first has counted.
  const call =
    repeatedIn && !isDenied
      ? { ...result.call, messageId: `${result.call.messageId}@${repeatedIn}`, turnId: repeatedIn, tokens: undefined }
      : result.call;
  if (isReported(session.state, keyOf(call), at)) return;
  const open = session.openVerdict(call);
  if (open?.decision === 'hold') onHeldCallRun(call, open, session);

  const injection = signsIn(content, 'tool_result');
  const outcome = {
    ran: true,
    ok: succeeded(content),
    at,
    ...(injection.length > 0 && { injection }),
    ...(approved && { approved }),
  };
  const observed = governor.recordOutcome(call, outcome, session);
  if (observed && isDenied)
    overridden(call, 'ran although the bridge denied it: someone else answered first.', session);
  else if (observed && approved && !repeatedIn) onUnjudgedRun(call, observed.judged, at, session);
}

function onResumed({ turnId, previousTurnId, besides }: UpdateOf<'resumed'>, session: JournalSession): void {
  const ours = besides ?? session.state.attempts[previousTurnId]?.nextTurnId;
  if (ours === undefined || ours === turnId) return;
  const message = `The pause of turn ${previousTurnId} was answered twice, by turns ${ours} and ${turnId}. Its calls may have run twice.`;
  session.alert(turnId, { type: 'DUPLICATE_ANSWER', message });
}

function onCaughtUp({ alive, isDeleted }: UpdateOf<'caught-up'>, session: JournalSession): void {
  const now = session.now();
  for (const open of Object.values(session.state.open)) {
    if (alive(open.source_event_id, open.tool_call_id)) continue;
    session.append(
      open.decision === 'hold'
        ? settle(open, byBridge(isDeleted ? DELETED : MOVED_ON), now)
        : finished(open, { ran: null, ok: false, at: now }, now),
    );
  }
}

/** An ordinary prompt leaves no entry. */
function onActivity({ turnId, threadId, eventId, at, what }: Activity, session: JournalSession): void {
  const { sessionId, agent, member } = session.caller;
  const place = { session_id: sessionId, turn_id: turnId, thread_id: threadId, source_event_id: eventId };
  const common = { at: iso(session.now()), ...place, agent, member };
  if (session.state.alerts[alertKey(what.event === 'prompt' ? 'suspect_prompt' : what.event, eventId)]) return;
  if (what.event === 'usage') return session.append({ ...what, ...common });
  if (what.event === 'thread') return session.append({ ...what, ...common, happened_at: iso(at) });
  const injection = signsIn(what.content, 'prompt');
  if (injection.length > 0) session.append({ event: 'suspect_prompt', ...common, injection });
}

/** Whether a call went ahead with no allow or hold, so that the rules have yet to read it. */
export function isAboutUnjudgedRun(update: UpdateOf<'answer' | 'result'>, session: JournalSession): boolean {
  const { call, at } = update;
  if (update.kind === 'answer' && !update.allowed) return false;
  if (update.kind === 'result' && update.repeatedIn) return true;
  return !session.openVerdict(call) && !isReported(session.state, keyOf(call), at);
}

/** Journals something that happened in TrueForge. An update that is seen again adds nothing. */
export function recordProgress(
  update: Exclude<SessionUpdate<ToolCall>, Pause<ToolCall>>,
  session: JournalSession,
  governor: Governor,
): void {
  switch (update.kind) {
    case 'answer':
      return onAnswer(update, session, governor);
    case 'result':
      return onResult(update, session, governor);
    case 'activity':
      return onActivity(update, session);
    case 'resumed':
      return onResumed(update, session);
    case 'caught-up':
      return onCaughtUp(update, session);
    case 'oddity':
      return session.alert(update.turnId, update);
  }
}
