import type { Target, ToolCall } from '../../core/call.js';
import { readTarget, splitName, WRAPPER_TOOL } from '../../core/target.js';
import { repeatsAName } from '../../util/json.js';
import type { WireCall } from './api.js';

export type ReadCall = Target & Pick<ToolCall, 'alias' | 'bareNames'>;

const MAX_ALIAS_DIGITS = 3;

/** TrueForge calls a second server's `shell` `shell1`, and its `s3` `s31`. */
function bareNamesOf(name: string): string[] {
  const digits = /(?<=.)\d+$/.exec(name.slice(-1 - MAX_ALIAS_DIGITS))?.[0].length ?? 0;
  return Array.from({ length: digits }, (_, kept) => name.slice(0, kept - digits));
}

/** What would really run. */
export function readCall({ name = '', arguments: text, ...wire }: WireCall, harness: string): ReadCall {
  const named = splitName(name);
  // A tool's own name cannot move it to another server.
  const server = wire.server ?? named.server ?? null;
  const tool = server === named.server ? named.tool : name;
  let target = readTarget(server, tool, text, server === null);
  // Mastra is known to have no such wrapper, so there it is somebody's tool.
  if (target.fault && tool === WRAPPER_TOOL && harness === 'mastra') target = readTarget(server, tool, text, false);
  return {
    ...target,
    fault: wire.fault ?? target.fault ?? (repeatsAName(text ?? '') ? 'its arguments name a field twice' : undefined),
    alias: wire.group,
    bareNames: target.server === null && wire.group === undefined ? bareNamesOf(target.tool) : [],
  };
}
