import type { Target, ToolCall } from '../../../core/call.js';
import { readTarget } from '../../../core/target.js';
import type { WireToolCall } from '../api/wire.js';
import type { Pause, StoredCall } from './updates.js';

function targetOf({ function: called, tool_info: info }: WireToolCall): Target {
  const isBuiltIn = (info?.type ?? 'truefoundry-system') === 'truefoundry-system';
  // `function.name` may be an alias, such as `shell1` for a second server's `shell`.
  return readTarget(info?.server_name ?? null, info?.name ?? called?.name ?? undefined, called?.arguments, isBuiltIn);
}

export function resolveCall({ wire, ...call }: StoredCall): ToolCall {
  const target = wire
    ? targetOf(wire)
    : { server: null, tool: 'unknown', input: null, fault: `no stored message ${call.messageId} holds it` };
  return Object.assign(call, target);
}

export const resolvePause = (pause: Pause<StoredCall>): Pause<ToolCall> => ({
  ...pause,
  waiting: pause.waiting.map((waiting) => ({ ...waiting, call: resolveCall(waiting.call) })),
});
