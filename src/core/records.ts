import { createHash } from 'node:crypto';
import type { ProposedCall } from './gatekeeper.js';
import { inputHash } from './input/hash.js';
import type { Judgement } from '../policy/judgement.js';
import { maskInput, maskText } from './input/mask.js';
import { type Alert, type AlertType, callKey, type RecordedCall, type Verdict } from '../journal/events.js';
import { isObject } from '../policy/call.js';
import { footprintOf } from '../policy/footprint.js';
import type { ToolCall } from '../adapters/trueforge/transcript/resolve.js';
import { alertKey, type SessionState } from './session-state.js';

const HARNESS = 'trueforge-server';

/** Whose calls they are. */
export interface Owner {
  readonly sessionId: string;
  readonly agent: string | null;
  readonly member?: string;
  /** By default, a TrueForge server. */
  readonly harness?: string;
}

/** Time is passed in, so that replay is exact. */
export interface Moment extends Owner {
  readonly now: number;
}

/** All that a decision depends on, apart from what it is about. */
export interface Context extends Moment {
  readonly state: SessionState;
}

export const iso = (ms: number): string => new Date(ms).toISOString();

export const keyOf = ({ messageId, id }: Pick<ToolCall, 'messageId' | 'id'>): string =>
  callKey({ source_event_id: messageId, tool_call_id: id });

export const proposed = (
  { server, tool, input, fault, proposedAt }: ToolCall,
  { sessionId, agent, harness = HARNESS }: Owner,
): ProposedCall => ({
  sessionId,
  agent,
  harness,
  server,
  tool,
  input,
  fault,
  proposedAt,
});

/** Inside `call_tool` the model writes the names too, so they may hold anything, at any length. */
const maskName = (name: string): string => maskText(name).slice(0, 512);

/** The one step between raw arguments and everything that is kept, logged or sent on. */
export function recordedCall(call: ToolCall, moment: Moment): RecordedCall {
  const { sessionId, agent, member, harness = HARNESS, now } = moment;
  const { input, masked } = maskInput(call.input);
  const { actions, writes } = footprintOf({ ...call, input: isObject(call.input) ? call.input : {} });
  return {
    at: iso(now),
    session_id: sessionId,
    turn_id: call.turnId,
    thread_id: call.threadId,
    tool_call_id: call.id,
    source_event_id: call.messageId,
    agent,
    server: call.server === null ? null : maskName(call.server),
    tool: maskName(call.tool),
    input,
    input_hash: inputHash(call.input),
    ...(masked && { masked }),
    actions,
    writes,
    proposed_at: iso(call.proposedAt),
    harnessType: harness,
    ...(member !== undefined && { member }),
    ...(call.tokens && { tokens: call.tokens }),
  };
}

const holdIdOf = (call: ToolCall, sessionId: string): string =>
  `hold_${createHash('sha256')
    .update(`${sessionId}/${keyOf(call)}`)
    .digest('hex')
    .slice(0, 16)}`;

export const verdictOn = (
  call: ToolCall,
  judgement: Judgement,
  moment: Moment,
  recorded = recordedCall(call, moment),
): Verdict => ({
  event: 'verdict',
  ...recorded,
  ...judgement,
  ...(judgement.decision === 'hold' && { hold_id: holdIdOf(call, moment.sessionId) }),
});

/** An alert, unless the session already has it. */
export function alertOnce(
  { sessionId, state, now }: Context,
  { turnId, type, message, subject = turnId }: { turnId: string; type: AlertType; message: string; subject?: string },
): Alert[] {
  if (state.alerts[alertKey(type, subject)]) return [];
  return [
    { event: 'alert', at: iso(now), session_id: sessionId, turn_id: turnId, type, subject, message: maskText(message) },
  ];
}
