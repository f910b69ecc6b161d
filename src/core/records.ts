import { randomBytes } from 'node:crypto';
import type { Finished, RecordedCall, Ruling, Verdict } from '../journal/events.js';
import type { RecordedArguments } from './analysis/types.js';
import { type Caller, footprintOfCall, keyOf, type Outcome, type ToolCall } from './call.js';
import { inputHash, keyedHash, plainHashOf, sha256 } from './input/hash.js';
import { maskInput, maskText, UNREADABLE } from './input/mask.js';
import { withoutQuotes, withoutUnstored } from './input/not-stored.js';
import { InputFault, readInput } from './input/read.js';

/** All that goes into a record, apart from what it is about. Time is passed in, so that replay is exact. */
export interface RecordContext extends Caller {
  readonly now: number;
  readonly hashKey?: Buffer;
}

export const iso = (ms: number): string => new Date(ms).toISOString();

/** Inside `call_tool` the model writes the names too, so they may hold anything, at any length. */
export const maskName = (name: string): string => maskText(name).slice(0, 512);

/** With no key, only the masked copy can be hashed safely. */
function hashOf(original: unknown, { input, masked }: ReturnType<typeof maskInput>, key: Buffer | undefined) {
  if (!masked) return { input_hash: inputHash(original) };
  return key
    ? { input_hash: keyedHash(inputHash(original), key), masked, keyed_hash: masked }
    : { input_hash: inputHash(input), masked };
}

/** The one step between raw arguments and everything that is kept, logged or sent on. */
export function recordedArguments(call: ToolCall, hashKey: Buffer | undefined): RecordedArguments {
  const copy = maskInput((call.restored?.masked ?? call).input);
  copy.masked ||= call.restored !== undefined;
  const stored = call.neverStore && withoutUnstored(call, copy.input);
  if (stored?.removed.length) Object.assign(copy, { input: stored.input, masked: true });
  // Input that cannot be judged may throw or never end when it is read, so only its copy goes further.
  const input = copy.masked && readInput(call.input) instanceof InputFault ? copy.input : call.input;
  const { actions, writes } = footprintOfCall({ ...call, input });
  return { input: copy.input, ...hashOf(input, copy, hashKey), actions, writes };
}

/** For arguments that could not be masked, and so must not be kept. */
export function unreadArguments({ input }: ToolCall, hashKey: Buffer | undefined): RecordedArguments {
  return {
    input: UNREADABLE,
    ...hashOf(input, { input: UNREADABLE, masked: true }, hashKey),
    actions: [],
    writes: false,
  };
}

export function recordedCall(call: ToolCall, context: RecordContext): RecordedCall {
  const { source, sessionId, agent, member, workspace, user, groups, harness, traceId, now, hashKey } = context;
  const { server, tool } = call.restored?.masked ?? call;
  return {
    at: iso(now),
    source,
    session_id: sessionId,
    turn_id: call.turnId,
    thread_id: call.threadId,
    tool_call_id: call.id,
    source_event_id: call.messageId,
    agent,
    server: server === null ? null : maskName(server),
    tool: maskName(tool),
    ...(call.analysis?.recorded ?? recordedArguments(call, hashKey)),
    proposed_at: iso(call.proposedAt),
    harnessType: harness,
    ...(member !== undefined && { member }),
    ...(workspace !== undefined && { workspace }),
    ...(user !== undefined && { user }),
    ...(groups !== undefined && { groups }),
    ...(call.project !== undefined && { project: maskName(call.project) }),
    ...(traceId !== undefined && { trace_id: traceId }),
    ...(context.traceparent !== undefined && { traceparent: context.traceparent }),
    ...(call.besideQuestion && { beside_question: true }),
    ...(call.trueforgeCall && { trueforge_call: call.trueforgeCall }),
    ...(call.tokens && { tokens: call.tokens }),
  };
}

export const unstoredOf = (call: ToolCall): readonly unknown[] =>
  call.analysis?.unstored ?? (call.neverStore ? withoutUnstored(call, maskInput(call.input).input).removed : []);

/** A rule's reason may quote an argument. */
export const recordedRuling = <Judged extends Ruling>(call: ToolCall, ruling: Judged): Judged =>
  call.neverStore ? withoutQuotes(ruling, unstoredOf(call)) : ruling;

/** Whether two records have the same tool and arguments. */
export const isSameCall = (one: CallFingerprint, other: CallFingerprint, hashKey?: Buffer): boolean =>
  one.server === other.server && one.tool === other.tool && plainHashOf(one, hashKey) === plainHashOf(other, hashKey);

export type CallFingerprint = Pick<RecordedCall, 'server' | 'tool' | 'input_hash' | 'keyed_hash'>;

/** A client may choose its session's and its call's ids, and must not come by another's hold that way. */
const holdIdOf = (call: ToolCall, { repeatable }: Ruling, { sessionId }: Caller): string =>
  `hold_${repeatable ? randomBytes(8).toString('hex') : sha256(`${sessionId}/${keyOf(call)}`).slice(0, 16)}`;

export const verdictOn = (call: ToolCall, ruling: Ruling, context: RecordContext): Verdict => ({
  event: 'verdict',
  ...recordedCall(call, context),
  ...recordedRuling(call, ruling),
  ...(call.needsConfirmation && ruling.decision !== 'deny' && { needs_confirmation: true }),
  ...(ruling.decision === 'hold' && { hold_id: holdIdOf(call, ruling, context) }),
});

export function finished(verdict: RecordedCall, { at, approved, ...outcome }: Outcome, now: number): Finished {
  const { session_id, turn_id, thread_id, tool_call_id, source_event_id } = verdict;
  const call = { session_id, turn_id, thread_id, tool_call_id, source_event_id };
  const suspect = outcome.injection && { suspect_tool: verdict.tool };
  return { event: 'finished', at: iso(now), ...call, ...outcome, ...suspect, finished_at: iso(at) };
}
