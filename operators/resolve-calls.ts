import { map, type OperatorFunction } from 'rxjs';
import { resolveCall, resolvePause, type ToolCall } from '../src/trueforge/resolve.js';
import type { Step, StoredCall } from '../src/trueforge/steps.js';

/** Replaces each stored call with what would really run: unwrapped, under its real name, its arguments parsed. */
export function resolveCalls(): OperatorFunction<Step<StoredCall>, Step<ToolCall>> {
  return map((step) => {
    if (step.kind === 'pause') return resolvePause(step);
    return 'call' in step ? { ...step, call: resolveCall(step.call) } : step;
  });
}
