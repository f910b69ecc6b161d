import type { ProposedCall } from '../../policy/judgement.js';
import { InputFault, readInput } from '../../core/input/read.js';
import type { GateClient } from './client.js';
import type { CallContext } from './types.js';

const QUALIFIED_NAME = /^mcp__(.+?)__(.+)$/s;

export interface GuardedCall extends ProposedCall {
  /** Names the call in its session's history. */
  readonly key: string;
  readonly context: CallContext;
}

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

export function callOf(name: unknown, input: unknown, context: CallContext, client: GateClient | null): GuardedCall {
  const tool = typeof name === 'string' ? name : '';
  const qualified = context.server === undefined ? QUALIFIED_NAME.exec(tool) : null;
  return {
    server: context.server ?? qualified?.[1] ?? null,
    tool: qualified?.[2] ?? (tool || 'unknown'),
    alias: context.alias,
    input,
    agent: context.agent ?? null,
    harness: client && client.harness !== 'generic' ? client.harness : (context.harness ?? 'generic'),
    proposedAt: context.proposedAt || now(),
    sessionId: context.sessionId || client?.sessionId || null,
    fault: tool ? context.fault : 'it names no tool',
    key: context.outcomeKey ?? newKey(),
    context,
  };
}
