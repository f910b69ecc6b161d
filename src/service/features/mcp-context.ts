import { tap } from 'rxjs';
import type { Observable } from 'rxjs';
import type { Identify } from '../../adapters/mcp/calls/identify.js';
import { LocalDecider } from '../../adapters/mcp/calls/local-decider.js';
import type { McpContext } from '../../adapters/mcp/server.js';
import { PinnedTools } from '../../adapters/mcp/tools/pinned-tools.js';
import type { Gatekeeper } from '../../core/gatekeeper.js';
import { Governor } from '../../core/governor.js';
import { maskText } from '../../core/input/mask.js';
import { recentVerdictsFold } from '../../core/pairing/recent-verdicts.js';
import { pinsFold } from '../../core/pins/pins.js';
import { Vault } from '../../core/secrets/vault.js';
import { SessionLogs } from '../../core/sessions/session-logs.js';
import { messageOf } from '../../util/errors.js';
import { mcpSettings } from '../settings/mcp-settings.js';
import { secretHandling } from '../settings/secret-settings.js';
import type { Service } from './feature.js';
import { approvalsOf } from './holds.js';

export interface Governing {
  readonly context: McpContext & { readonly decider: LocalDecider };
  /** Keeps the rules up to date. No request may be taken before `hasRules`. */
  readonly rules: Observable<unknown>;
  readonly hasRules: () => boolean;
}

/** What governs MCP servers in a process that has the store. */
export async function mcpContext(service: Service, identify: Identify): Promise<Governing> {
  const { journal, follower, view, hashKey, limits, stopping, log } = service;
  let gate: Gatekeeper | undefined;
  const decider = new LocalDecider({
    governor: new Governor(() => gate!),
    sessions: new SessionLogs(journal, follower, ['finished']),
    approvals: await approvalsOf(service),
    holdTimeoutMs: service.settings.holdTimeoutMs,
    recentVerdicts: (await view(recentVerdictsFold)).state,
    identify,
    hashKey,
    limits,
  });
  return {
    context: {
      ...mcpSettings(),
      decider,
      vault: new Vault({ key: hashKey, mark: 'm', handling: secretHandling() }),
      pins: new PinnedTools((await view(pinsFold)).state, journal, follower),
      stopping,
      onError: (error) => log.error({ event: 'problem', source: 'mcp' }, maskText(messageOf(error))),
    },
    rules: service.gatekeepers.pipe(tap((latest) => (gate = latest))),
    hasRules: () => gate !== undefined,
  };
}
