import type { Gatekeeper, ProposedCall } from '../../core/gatekeeper.js';
import type { Judgement } from '../../policy/judgement.js';
import { isObject } from '../../policy/call.js';
import { footprintOf } from '../../policy/footprint.js';
import type { Footprint, History } from '../../policy/history.js';
import { resolveCall, type Target, WRAPPER_TOOL } from '../trueforge/transcript/resolve.js';
import type { WireCall } from './api.js';
import { repeatsAName } from './json.js';

/** A call as the rules see it. `bareNames` are the names that its own may be an alias of, shortest first. */
export interface ReadCall extends Target {
  readonly bareNames: readonly string[];
}

const QUALIFIED = /^mcp__(.+?)__(.+)$/s;
const MAX_ALIAS_DIGITS = 3;

/** TrueForge calls a second server's `shell` `shell1`, and its `s3` `s31`. */
function bareNamesOf(name: string): string[] {
  const digits = /(?<=.)\d+$/.exec(name.slice(-1 - MAX_ALIAS_DIGITS))?.[0].length ?? 0;
  return Array.from({ length: digits }, (_, kept) => name.slice(0, kept - digits));
}

const NOWHERE = { turnId: '', threadId: '', messageId: '', id: '', proposedAt: 0 };

/** What would really run, read by the daemon's own code. */
export function readCall({ name = '', arguments: text, ...wire }: WireCall, harness: string): ReadCall {
  const [, server = wire.server, tool = name] = QUALIFIED.exec(name) ?? [];
  const resolveAs = (type: string): Target => {
    const tool_info = { type, name: tool, server_name: server };
    return resolveCall({ ...NOWHERE, wire: { id: '', function: { name: tool, arguments: text }, tool_info } });
  };
  let target = resolveAs(server === undefined ? 'truefoundry-system' : 'mcp');
  // Mastra is known to have no such wrapper, so there it is somebody's tool.
  if (target.fault && tool === WRAPPER_TOOL && harness === 'mastra') target = resolveAs('mcp');
  return {
    server: target.server,
    tool: target.tool,
    input: target.input,
    fault: wire.fault ?? target.fault ?? (repeatsAName(text ?? '') ? 'its arguments name a field twice' : undefined),
    bareNames: target.server === null ? bareNamesOf(target.tool) : [],
  };
}

export const footprintOfRead = ({ server, tool, input, bareNames }: ReadCall): Footprint =>
  footprintOf({ server, tool, alias: bareNames[0], input: isObject(input) ? input : {} });

const SEVERITY = { allow: 0, hold: 1, deny: 2 } as const;

/** The strictest that the rules say of a call under any of its names. */
export function judgeByAnyName(
  gate: Gatekeeper,
  call: ProposedCall,
  bareNames: readonly string[],
  history: History,
): Judgement {
  const asNamed = gate.byRules({ ...call, alias: bareNames[0] }, history);
  return bareNames
    .map((tool) => gate.byRules({ ...call, tool, alias: call.tool }, history))
    .reduce(
      (strictest, other) => (SEVERITY[other.decision] > SEVERITY[strictest.decision] ? other : strictest),
      asNamed,
    );
}
