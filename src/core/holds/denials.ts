import type { Verdict } from '../../journal/events.js';
import type { ToolCall } from '../call.js';
import { type CallFingerprint, isSameCall, type RecordContext, recordedCall } from '../records.js';

/** For this long, a call that a person has denied is denied again, and nobody is asked. */
export const DENIAL_STANDS_MS = 10 * 60_000;

export interface Denial extends CallFingerprint {
  readonly until: number;
  readonly reason: string;
  /** Whose call it was, where the denials of many are kept together. */
  readonly caller?: string;
}

/** A session's standing denials, once this verdict is in. */
export function withDenial(denials: readonly Denial[], verdict: Verdict, caller?: string): readonly Denial[] {
  const { code, settled_by, server, tool, input_hash, keyed_hash, reason = code } = verdict;
  if (code !== 'HOLD_DENIED' || settled_by !== 'person') return denials;
  const at = Date.parse(verdict.at);
  const denial = {
    server,
    tool,
    input_hash,
    keyed_hash,
    until: at + DENIAL_STANDS_MS,
    reason,
    ...(caller && { caller }),
  };
  return [...denials.filter(({ until }) => until > at), denial];
}

export function denialOf(call: ToolCall, denials: readonly Denial[], context: RecordContext): Denial | undefined {
  if (denials.length === 0) return undefined;
  const recorded = recordedCall(call, context);
  return denials.findLast((denial) => denial.until > context.now && isSameCall(denial, recorded, context.hashKey));
}
