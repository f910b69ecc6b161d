import { randomUUID } from 'node:crypto';
import type { Judgement } from '../../policy/judgement.js';
import { maskInput } from '../../core/input/mask.js';
import { verdictOn } from '../../core/records.js';
import { type GuardedCall, jsonOf } from './call.js';
import type { GateVerdict } from './types.js';

/** The daemon's verdict, with this call's ids and harness. */
export function verdictOf(call: GuardedCall, judgement: Judgement): GateVerdict {
  const { sessionId, agent, harness, context } = call;
  // Reading such input may throw or never end, so only its masked copy goes further.
  const copy = jsonOf(call.input) === undefined ? maskInput(call.input) : undefined;
  const { source_event_id, ...verdict } = verdictOn(
    {
      ...call,
      ...copy,
      turnId: '',
      threadId: '',
      messageId: '',
      id: judgement.decision === 'hold' ? randomUUID() : '',
    },
    judgement,
    { sessionId: sessionId ?? '', agent, now: Date.now() },
  );
  return {
    ...verdict,
    ...(copy?.masked && { masked: true }),
    session_id: sessionId,
    turn_id: context.turnId ?? null,
    thread_id: context.threadId ?? null,
    tool_call_id: context.toolCallId ?? null,
    harnessType: harness,
  };
}
