import { compareNumber } from 'lossless-json';
import type { Target, ToolCall } from '../../../core/call.js';
import { readTarget } from '../../../core/target.js';
import { type ExactNumber, exactNumbersIn } from '../../../util/json.js';
import type { WireToolCall } from '../api/wire.js';
import type { Pause, StoredCall } from './updates.js';

/** A long fraction may pass, since conditions also try it rounded. */
const comesOutChanged = ({ isWhole, digits }: ExactNumber): boolean =>
  isWhole && compareNumber(digits, String(Number(digits))) !== 0;

/** TrueForge reads arguments with `JSON.parse`, so a tool could get another id than the one that was judged and approved. */
function unlessRounded(target: Target, text: unknown): Target {
  if (target.fault !== undefined || typeof text !== 'string') return target;
  if (!exactNumbersIn(text).some(comesOutChanged)) return target;
  return { ...target, fault: 'TrueForge would round a long number in its arguments. Send that number as a string.' };
}

function targetOf({ function: called, tool_info: info }: WireToolCall): Target {
  const isBuiltIn = (info?.type ?? 'truefoundry-system') === 'truefoundry-system';
  // `function.name` may be an alias, such as `shell1` for a second server's `shell`.
  const tool = info?.name ?? called?.name ?? undefined;
  return unlessRounded(readTarget(info?.server_name ?? null, tool, called?.arguments, isBuiltIn), called?.arguments);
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
