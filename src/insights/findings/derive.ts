import { pinKey } from '../../core/pins/pins.js';
import type { PinEvent } from '../../journal/pin-events.js';
import { isConversation } from '../../journal/proxy-events.js';
import { sha256 } from '../../core/input/hash.js';
import { cutText } from '../../core/input/mask.js';
import type { JournalEvent } from '../../journal/events.js';
import type { Entry } from '../../journal/journal.js';
import { MEASURED, type DetectorContext } from './detector.js';
import { DETECTORS } from './detectors/index.js';
import { loopedIn } from './detectors/loop.js';
import { excessOf } from './detectors/token-waste.js';
import type { Finding, IncidentType, Detection } from './finding.js';
import { type Resolved, resolvedBy } from './incident.js';
import { emptySample, include, medianOf } from './median.js';
import { limitsIn, type Memory, type Session } from './memory.js';
import { type DetectorInput, detectorInputOf } from './detector-input.js';
import { endIdleSessions, holdAgainst, sessionOf } from './sessions.js';
import { emptyTotal } from './tally.js';
import { tokensOf, type WasteMark } from './trace-score.js';
import { isDuplicateReport } from './duplicates.js';

export type Derived = Finding | Resolved | ({ readonly event: 'waste'; readonly seq: number } & WasteMark);

type Numbered = Pick<Entry, 'seq' | 'event'>;

/** The only events that `derive` acts on. */
export const SOURCES: readonly JournalEvent['event'][] = [
  ...(['verdict', 'observed', 'finished', 'alert', 'trace', 'thread', 'usage', 'suspect_prompt'] as const),
  ...(['outage', 'filter_refused', 'incident_resolved', 'limits_set', 'clock'] as const),
  ...(['tool_pinned', 'tool_changed', 'tool_accepted'] as const),
];

/** Names an event by what it is about, and not by its place or time, which differ in a replay. */
function identityOf(event: JournalEvent): unknown {
  if (event.event === 'trace') return event.traceId;
  if (event.event === 'alert') return [event.session_id, event.subject];
  if (!('source_event_id' in event)) return event;
  return [
    event.event,
    event.session_id,
    event.turn_id,
    event.source_event_id,
    'tool_call_id' in event && event.tool_call_id,
  ];
}

function findingOf(
  type: IncidentType,
  detection: Detection,
  { seq, event }: Numbered,
  session?: Session,
  input?: DetectorInput,
): Finding {
  return {
    event: 'finding',
    finding_id: `inc_${sha256(JSON.stringify([type, identityOf(event)])).slice(0, 16)}`,
    type,
    at: event.at,
    seq,
    session_id: input?.sessionId ?? null,
    trace_id: input?.trace?.traceId ?? (event.event === 'verdict' ? event.trace_id : null) ?? null,
    workspace: session?.workspace ?? null,
    member: session?.member ?? null,
    agent: session?.agent ?? null,
    ...detection,
    description: cutText(detection.description, 1000),
  };
}

function wasteIn({ trace, spend }: DetectorInput, session: Session, context: DetectorContext): WasteMark | undefined {
  if (!trace || !spend) return undefined;
  if (loopedIn(session.detectors.LOOP_DETECTED, trace.traceId)) return { reason: 'loop', tokens: tokensOf(trace) };
  const tokens = excessOf(spend, context);
  return tokens > 0 ? { reason: 'oversized', tokens } : undefined;
}

function runDetectors(memory: Memory, entry: Numbered, input: DetectorInput): Derived[] {
  endIdleSessions(memory, input.at);
  const session = sessionOf(memory, input);
  const { call, spend, trace } = input;
  // Texts to embed or to speak are no prompts, and would make every prompt look large.
  const isPrompt = spend && !spend.echo && (!trace || isConversation(trace));
  const inputs = isPrompt ? memory.inputs.use(trace?.workspace ?? '', emptySample) : undefined;
  const context: DetectorContext = {
    limits: limitsIn(memory),
    usualInput: medianOf(inputs),
    usualCalls: call && medianOf(memory.calls.peek(session.agent ?? '')),
    run: trace?.run_id === undefined ? undefined : memory.runs.use(`${trace.workspace} ${trace.run_id}`, emptyTotal),
  };

  const derived: Derived[] = [];
  for (const [type, detector] of DETECTORS) {
    const detection = detector.see(session.detectors[type], input, context);
    if (!detection) continue;
    session.clean = false;
    const mark = detector.markOf?.(input);
    if (mark !== undefined && isDuplicateReport(memory, `${type} ${mark}`, input)) continue;
    derived.push(findingOf(type, detection, entry, session, input));
    holdAgainst(memory, session, entry.event.at);
  }
  const waste = wasteIn(input, session, context);
  if (waste) derived.push({ event: 'waste', seq: entry.seq, ...waste });
  if (inputs && spend?.input) include(inputs, spend.input);
  return derived;
}

/** A system incident, unless one about the same trouble is still open. */
function systemIncident(
  { troubles }: Memory,
  key: string,
  type: IncidentType,
  about: Pick<Detection, 'subject' | 'description'>,
  entry: Numbered,
): Derived[] {
  if (troubles.peek(key)) return [];
  const finding = findingOf(type, { severity: 'HIGH', ...MEASURED, ...about, evidence: [{ seq: entry.seq }] }, entry);
  troubles.put(key, finding.finding_id);
  return [finding];
}

const TOOL_NOTES = {
  tool_pinned: 'The tool is as it was pinned again.',
  tool_changed: 'The tool has changed again.',
  tool_accepted: 'The change was accepted.',
};

/** Each event about a pinned tool ends the incident about its last change. */
function toolIncidents(memory: Memory, event: PinEvent, entry: Numbered): Derived[] {
  const subject = pinKey(event);
  const key = `tool ${subject}`;
  const id = memory.troubles.peek(key);
  const by = event.event === 'tool_accepted' ? event.by.name : null;
  const resolution = { resolved_by: by, resolved_at: event.at, resolution_note: TOOL_NOTES[event.event] };
  if (id) memory.troubles.remove(key);
  const ended: Derived[] = id
    ? [{ event: 'resolved', id, resolution_status: by ? 'RESOLVED' : 'AUTO_RESOLVED', ...resolution }]
    : [];
  if (event.event !== 'tool_changed') return ended;
  const description = `The tool ${subject} has changed, and its calls wait until a person accepts that. ${event.difference.join(' ')}`;
  return [...ended, ...systemIncident(memory, key, 'TOOL_CHANGED', { subject, description }, entry)];
}

/** Folds one entry into the memory, and gives what follows from it. Nothing but the entries so far decides that. */
export function derive(memory: Memory, entry: Numbered): Derived[] {
  const { event } = entry;
  const { troubles } = memory;
  switch (event.event) {
    case 'outage': {
      const { dependency: subject, over, message = '', at } = event;
      const description = `The bridge cannot reach ${subject}. ${message}`.trim();
      if (!over) return systemIncident(memory, subject, 'SYSTEM_ANOMALY', { subject, description }, entry);
      const id = troubles.peek(subject);
      troubles.remove(subject);
      const resolution = { resolved_by: null, resolved_at: at, resolution_note: 'It can be reached again.' };
      return id ? [{ event: 'resolved', id, resolution_status: 'AUTO_RESOLVED', ...resolution }] : [];
    }
    case 'filter_refused': {
      const description = `The filter ${event.file} was not loaded. ${event.message}`;
      return systemIncident(memory, description, 'WASM_RULE_REFUSED', { subject: event.file, description }, entry);
    }
    case 'tool_pinned':
    case 'tool_changed':
    case 'tool_accepted':
      return toolIncidents(memory, event, entry);
    case 'incident_resolved':
      for (const key of [...troubles.keys()]) if (troubles.peek(key) === event.incident_id) troubles.remove(key);
      return [resolvedBy(event)];
    case 'limits_set':
      memory.limits.put('', { ...limitsIn(memory), ...event.limits });
      return [];
    case 'clock':
      endIdleSessions(memory, Date.parse(event.at));
      return [];
    default: {
      const input = detectorInputOf(entry);
      return input ? runDetectors(memory, entry, input) : [];
    }
  }
}
