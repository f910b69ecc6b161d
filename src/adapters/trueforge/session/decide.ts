import type { Gatekeeper } from '../../../core/gatekeeper.js';
import { signsIn } from '../../../scanning/injection/scan.js';
import type { Finished, JournalEvent, Verdict } from '../../../journal/events.js';
import { succeeded } from '../../../policy/footprint.js';
import type { ToolCall } from '../transcript/resolve.js';
import type { Pause, SessionUpdate } from '../transcript/updates.js';
import { onActivity } from './activity.js';
import { settle, SETTLEMENTS } from './holds.js';
import { alertOnce, type Context, iso, keyOf, proposed, recordedCall } from '../../../core/records.js';

type Rules = Pick<Gatekeeper, 'byRules'>;
type StepOf<Kind> = Extract<SessionUpdate<ToolCall>, { kind: Kind }>;

function finished(verdict: Verdict, result: Pick<Finished, 'ran' | 'ok' | 'finished_at'>, now: number): Finished {
  const { session_id, turn_id, thread_id, tool_call_id, source_event_id } = verdict;
  return { event: 'finished', at: iso(now), session_id, turn_id, thread_id, tool_call_id, source_event_id, ...result };
}

function onAnswer({ call, allowed, at }: StepOf<'answer'>, { state, now }: Context): JournalEvent[] {
  const open = state.open[keyOf(call)];
  if (open?.decision === 'hold') return [settle(open, allowed ? SETTLEMENTS.approved : SETTLEMENTS.denied, now)];
  return open && !allowed ? [finished(open, { ran: false, ok: false, finished_at: iso(at) }, now)] : [];
}

function onResult({ call, content, at, approved }: StepOf<'result'>, context: Context, gate?: Rules): JournalEvent[] {
  const { state, now } = context;
  const key = keyOf(call);
  if (state.reported[key]) return [];

  const injection = signsIn(content, 'tool_result');
  const result = { ok: succeeded(content), finished_at: iso(at), ...(injection.length > 0 && { injection }) };
  const open = state.open[key];
  if (open) {
    const approval = open.decision === 'hold' ? [settle(open, SETTLEMENTS.approved, now)] : [];
    return [...approval, finished(open, { ran: true, ...result }, now)];
  }
  const observed = {
    event: 'observed',
    ...recordedCall(call, context),
    ...result,
    ...(approved && { approved }),
  } as const;
  // By the rules alone: the hook gate would make the next pause wait.
  if (!state.rulings[key]) return [{ ...observed, judged: gate?.byRules(proposed(call, context), state.history) }];
  const message = `${observed.tool} (${call.id}) ran although the bridge denied it: someone else answered first.`;
  // Its verdict has counted its tokens.
  return [
    { ...observed, tokens: undefined },
    ...alertOnce(context, { turnId: call.turnId, type: 'VERDICT_OVERRIDDEN', subject: key, message }),
  ];
}

function onResumed({ turnId, previousTurnId }: StepOf<'resumed'>, context: Context): JournalEvent[] {
  const ours = context.state.attempts[previousTurnId]?.nextTurnId;
  if (ours === undefined || ours === turnId) return [];
  const message = `The pause of turn ${previousTurnId} was answered twice, by turns ${ours} and ${turnId}. Its calls may have run twice.`;
  return alertOnce(context, { turnId, type: 'DUPLICATE_ANSWER', message });
}

function onCaughtUp({ alive }: StepOf<'caught-up'>, { state, now }: Context): JournalEvent[] {
  return Object.values(state.open)
    .filter((open) => !alive(open.source_event_id, open.tool_call_id))
    .map((open) =>
      open.decision === 'hold'
        ? settle(open, SETTLEMENTS.abandoned, now)
        : finished(open, { ran: null, ok: false, finished_at: iso(now) }, now),
    );
}

/** What the journal should gain from something that happened in TrueForge. A step seen again adds nothing. */
export function decide(
  step: Exclude<SessionUpdate<ToolCall>, Pause<ToolCall>>,
  context: Context,
  gate?: Rules,
): JournalEvent[] {
  switch (step.kind) {
    case 'answer':
      return onAnswer(step, context);
    case 'result':
      return onResult(step, context, gate);
    case 'activity':
      return onActivity(step, context);
    case 'resumed':
      return onResumed(step, context);
    case 'caught-up':
      return onCaughtUp(step, context);
    case 'oddity':
      return alertOnce(context, step);
  }
}
