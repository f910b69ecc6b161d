import type { Caller, ToolCall } from '../../core/call.js';
import { InputFault, readInput } from '../../core/input/read.js';
import { splitName } from '../../core/target.js';
import { NO_SESSION, type Verdict } from '../../journal/events.js';
import type { GateClient } from './client.js';
import type { CallContext, GateVerdict } from './types.js';
import { parseJson, stringifyJson } from '../../util/json.js';

export interface GuardedCall {
  /** Its `id` names it in its session's history. The ids that the host gave are in `context`. */
  readonly call: ToolCall;
  readonly caller: Caller;
  readonly context: CallContext;
}

/** Starts the id of a session that is one run of an agent. */
export const RUN_PREFIX = 'run:';

export const MAX_SESSIONS = 10_000;

export const INPUT_CHANGED = {
  code: 'INPUT_CHANGED',
  reason: "The call's arguments changed while it was being judged. Make the call again.",
};

let lastTime = 0;
let lastKey = 0;

/** Epoch milliseconds that never repeat, so that "finished before it was proposed" is never a tie. */
export const now = (): number => (lastTime = Math.max(lastTime + 0.001, Date.now()));

export const newKey = (): string => `#${(lastKey += 1)}`;

/** The input as rules see it, or undefined if it cannot be judged. */
export function jsonOf(input: unknown): string | undefined {
  const read = readInput(input);
  return read instanceof InputFault ? undefined : read.json;
}

const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';

export function callOf(name: unknown, input: unknown, context: CallContext, client: GateClient | null): GuardedCall {
  const given = typeof name === 'string' ? name : '';
  const { server = null, tool } =
    context.server === undefined ? splitName(given) : { server: context.server, tool: given };
  return {
    call: {
      id: context.outcomeKey ?? newKey(),
      messageId: '',
      turnId: '',
      threadId: '',
      server,
      tool: tool || 'unknown',
      alias: context.alias,
      input,
      proposedAt: context.proposedAt || now(),
      fault: tool ? context.fault : 'it names no tool',
    },
    caller: {
      source: 'library',
      sessionId: context.sessionId || client?.sessionId || NO_SESSION,
      agent: context.agent ?? null,
      // A value of another type is not known, or it could pass for someone whom a rule does not name.
      user: isText(context.user) ? context.user : undefined,
      groups: Array.isArray(context.groups) && context.groups.every(isText) ? [...context.groups] : undefined,
      harness: client && client.harness !== 'generic' ? client.harness : (context.harness ?? 'generic'),
    },
    context,
  };
}

/** A copy of the verdict, with the ids that the host gave. */
export function gateVerdictOf(
  { source_event_id, ...verdict }: Verdict,
  { turnId, threadId, toolCallId }: CallContext,
): GateVerdict {
  return {
    ...structuredClone(verdict),
    // A clone would make a plain object of a long number.
    input: parseJson(stringifyJson(verdict.input)),
    session_id: verdict.session_id === NO_SESSION ? null : verdict.session_id,
    turn_id: turnId ?? null,
    thread_id: threadId ?? null,
    tool_call_id: toolCallId ?? null,
  };
}
