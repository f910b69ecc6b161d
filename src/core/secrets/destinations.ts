import { isObject } from '../../policy/call.js';
import { Effects } from '../../policy/effects/effects.js';
import type { Policy } from '../../policy/policy.js';
import type { Restored, Target, ToolCall } from '../call.js';
import { splitName } from '../target.js';
import { addLatest } from './caller.js';
import type { Secret } from './vault.js';

type ToolArguments = Policy['toolArguments'] | undefined;

const effectsOf = ({ server, tool, input }: Target, toolArguments: ToolArguments): Effects =>
  new Effects({ server, tool, input: isObject(input) ? input : {} }, toolArguments);

/** The call's own, or those of the tools that its code calls. */
function serversOf({ server, bareNames = [] }: Target & Pick<ToolCall, 'bareNames'>): string[] {
  const servers = server === null ? bareNames.flatMap((name) => splitName(name).server ?? []) : [server];
  return [...new Set(servers)].map((name) => `the MCP server ${name}`);
}

/** Notes that the secrets were in the result of `call`. */
export function noteOrigin(secrets: readonly Secret[], call: Target, toolArguments?: ToolArguments): void {
  const { hosts, reads, ownCommands } = effectsOf(call, toolArguments);
  // After `curl example.com; cat .env`, nothing shows that the host knows the secret.
  const isOnlyHost = hosts.items.length === 1 && ownCommands.length <= 1 && reads.items.length === 0;
  const isKnown = hosts.unknown === undefined && reads.unknown === undefined;
  const servers = serversOf(call);
  const doesNothingElse = isKnown && hosts.items.length + ownCommands.length + reads.items.length === 0;
  const isOnlyServer = call.server !== null || (servers.length === 1 && doesNothingElse);
  const isHost = isOnlyHost && isKnown && (call.server !== null || servers.length === 0);
  for (const origin of [...(isOnlyServer ? servers : []), ...(isHost ? hosts.items : [])]) {
    for (const { origins } of secrets) addLatest(origins, origin);
  }
}

export const sharedOrigins = (secrets: readonly Secret[]): string[] =>
  [...(secrets[0]?.origins ?? [])].filter((origin) => secrets.every(({ origins }) => origins.has(origin)));

/** A call is judged several times, and read for this only once. */
const leaks = new WeakMap<Restored, string | undefined>();

/** Why a person must see the call first, if it would send one of its secrets to where that did not come from. */
export function leakOf(call: Target & Pick<ToolCall, 'restored' | 'analysis'>): string | undefined {
  const { restored, analysis } = call;
  if (!restored || analysis) return analysis?.leak;
  if (!leaks.has(restored)) leaks.set(restored, leakIn(call, restored));
  return leaks.get(restored);
}

function leakIn(call: Target, { origins, toolArguments }: Restored): string | undefined {
  if (call.fault !== undefined) return undefined;
  const { hosts, arguments: given } = effectsOf(call, toolArguments);
  const places = [...serversOf(call), ...hosts.items];
  const stranger = places.find((place) => !origins.includes(place));
  if (stranger) return `This call would send a secret to ${stranger}, which is not where it came from.`;
  if (hosts.unknown !== undefined) return `This call has a secret and could send it anywhere: ${hosts.unknown}.`;
  const goesOnline = given.tool.fetches || /web_?search|search_web/.test(given.tool.speaker);
  return goesOnline && places.length === 0
    ? 'This call would send a secret to a host that it does not name.'
    : undefined;
}
