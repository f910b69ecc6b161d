import { map, type OperatorFunction } from 'rxjs';
import { resolveCall, resolvePause } from '../src/adapters/trueforge/transcript/resolve.js';
import type { SessionUpdate, StoredCall } from '../src/adapters/trueforge/transcript/updates.js';
import type { ToolCall } from '../src/core/call.js';

/** Replaces each stored call with what would really run: unwrapped, under its real name, its arguments parsed. */
export function resolveCalls(): OperatorFunction<SessionUpdate<StoredCall>, SessionUpdate<ToolCall>> {
  return map((step) => {
    if (step.kind === 'pause') return resolvePause(step);
    return 'call' in step ? { ...step, call: resolveCall(step.call) } : step;
  });
}
