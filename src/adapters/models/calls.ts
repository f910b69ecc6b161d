import type { Target, ToolCall } from '../../core/call.js';
import { readTarget, splitName, WRAPPER_TOOL } from '../../core/target.js';
import { repeatsAName } from '../../util/json.js';
import type { WireCall } from './api.js';
import { objectOf, textOf } from './json.js';

export type ReadCall = Target & Pick<ToolCall, 'alias' | 'bareNames'>;

const MAX_ALIAS_DIGITS = 3;

/** TrueForge calls a second server's `shell` `shell1`, and its `s3` `s31`. */
function bareNamesOf(name: string): string[] {
  const digits = /(?<=.)\d+$/.exec(name.slice(-1 - MAX_ALIAS_DIGITS))?.[0].length ?? 0;
  return Array.from({ length: digits }, (_, kept) => name.slice(0, kept - digits));
}

/** Codex's default models have this one tool, whose JavaScript calls all others, as in `tools.mcp__github__search(…)`. */
const CODE_TOOL = 'exec';
const MCP_TOOL = /(?<=\btools(?:\??\.|\[["'`]))mcp__\w+?__\w+/g;
const MOST_MCP_TOOLS = 32;

/** The MCP tools that code names. Its commands and patches are among the call's effects. */
const mcpToolsIn = ({ tool, input }: Target): string[] => [
  ...new Set(tool === CODE_TOOL ? textOf(objectOf(input).input)?.match(MCP_TOOL) : []),
];

/** The call's own name is first, so that an allow list must still have it. */
function otherNames(target: Target, group: string | undefined): Pick<ReadCall, 'bareNames' | 'fault'> {
  const { server, tool } = target;
  const called = mcpToolsIn(target);
  if (called.length > MOST_MCP_TOOLS) return { fault: `its code names over ${MOST_MCP_TOOLS} MCP tools` };
  if (called.length > 0) return { bareNames: [tool, ...called.flatMap((name) => [name, splitName(name).tool])] };
  return { bareNames: server === null && group === undefined ? bareNamesOf(tool) : [] };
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
    ...otherNames(target, wire.group),
  };
}
