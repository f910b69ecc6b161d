import { signsIn } from '../../../scanning/injection/scan.js';
import type { SessionActivity } from '../../../journal/activity-events.js';
import type { Activity } from '../transcript/updates.js';
import { type Context, iso } from '../../../core/records.js';
import { alertKey } from '../../../core/session-state.js';

function eventOf({ turnId, threadId, eventId, at, what }: Activity, context: Context): SessionActivity | undefined {
  const { sessionId, agent, member, now } = context;
  const place = { session_id: sessionId, turn_id: turnId, thread_id: threadId, source_event_id: eventId };
  const common = { at: iso(now), ...place, agent, member };
  if (what.event === 'usage') return { ...what, ...common };
  if (what.event === 'thread') return { ...what, ...common, happened_at: iso(at) };
  const injection = signsIn(what.content, 'prompt');
  return injection.length > 0 ? { event: 'suspect_prompt', ...common, injection } : undefined;
}

/** An ordinary prompt leaves no entry, and neither does anything that is seen again. */
export function onActivity(activity: Activity, context: Context): SessionActivity[] {
  const event = eventOf(activity, context);
  return event && !context.state.alerts[alertKey(event.event, event.source_event_id)] ? [event] : [];
}
