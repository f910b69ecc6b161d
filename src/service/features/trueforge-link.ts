import { type Identify, identifyAlone } from '../../adapters/mcp/calls/identify.js';
import { TrueForge } from '../../adapters/trueforge/api/client.js';
import { McpLink } from '../../adapters/trueforge/mcp-link/mcp-link.js';
import { maskText } from '../../core/input/mask.js';
import { TRUEFORGE_MEMBER } from '../../core/keys/agent-access.js';
import { Pairing } from '../../core/pairing/pairing.js';
import { recentVerdictsFold } from '../../core/pairing/recent-verdicts.js';
import { messageOf } from '../../util/errors.js';
import type { RunSettings } from '../settings/run-settings.js';
import type { Service } from './feature.js';

const UNREADABLE = {
  code: 'GOVERNANCE_UNAVAILABLE',
  reason:
    'The bridge could not read this session in TrueForge, so it cannot tell whether the call was denied or has run.',
};

/** Has the MCP gateway judge TrueForge's requests as the calls of its sessions, agents and users. */
export const trueforgeLink =
  (settings: RunSettings) =>
  async ({ view, hashKey, follower, log }: Service): Promise<Identify> => {
    const { state } = await view(recentVerdictsFold);
    const mcpLink = new McpLink(new TrueForge(settings.trueforge), (caller) => new Pairing(state, caller, hashKey));

    return async (request) => {
      const { caller, call } = identifyAlone(request);
      if (request.identity.member !== TRUEFORGE_MEMBER) return { caller, call };
      // The key is for all of TrueForge's users, so it names none, and its groups are not theirs.
      const unlinked = { ...caller, user: undefined, groups: undefined };
      // TrueForge has the placeholders that the model wrote.
      const { server, tool, input } = { ...request, ...request.restored?.masked };
      try {
        await follower.catchUp();
        const link = await mcpLink.find({ server: server!, tool, input }, request.sessionId);
        if (!link) return { caller: unlinked, call };
        const agent = caller.agent ?? link.caller.agent;
        return { caller: { ...unlinked, ...link.caller, agent }, call: { ...call, trueforgeCall: link.call } };
      } catch (error) {
        log.error({ event: 'problem', source: 'mcp' }, maskText(messageOf(error)));
        return { caller: unlinked, call: { ...call, objection: UNREADABLE } };
      }
    };
  };
