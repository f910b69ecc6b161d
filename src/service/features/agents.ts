import { tap } from 'rxjs';
import { DecisionService } from '../../adapters/agents/decision-service.js';
import { IntuticClients } from '../../adapters/agents/intutic-clients.js';
import type { Gatekeeper } from '../../core/gatekeeper.js';
import { Governor } from '../../core/governor.js';
import { AgentAccess } from '../../core/keys/agent-access.js';
import { recentVerdictsFold } from '../../core/pairing/recent-verdicts.js';
import { SessionLogs } from '../../core/sessions/session-logs.js';
import { agentRoutes, requireAgent } from '../api/agent-routes.js';
import { ApiError } from '../api/api-error.js';
import { hookRoute } from '../api/hook-route.js';
import { intuticRoutes } from '../api/intutic-routes.js';
import { ownWorkspace } from '../settings/environment.js';
import type { FeatureOf } from './feature.js';
import { approvalsOf } from './holds.js';

/** The decision API, for any agent that has a key. */
export const agents: FeatureOf = async (service) => {
  const { settings, journal, follower, keyring, limits, hashKey, stopping } = service;
  const access = new AgentAccess({ host: settings.host, workspace: ownWorkspace() }, keyring, () => follower.catchUp());
  let gate: Gatekeeper | undefined;
  const rules = (): Gatekeeper => {
    if (gate) return gate;
    throw new ApiError(503, 'unavailable', 'The rules have not loaded yet.');
  };
  const approvals = await approvalsOf(service);
  const decisions = new DecisionService({
    governor: new Governor(rules, { holdTimeoutMs: settings.holdTimeoutMs }),
    sessions: new SessionLogs(journal, follower),
    approvals,
    recentVerdicts: (await service.view(recentVerdictsFold)).state,
    journal,
    limits,
    hashKey,
  });
  return {
    open(scope) {
      requireAgent(scope, access);
      agentRoutes(scope, decisions, stopping);
      intuticRoutes(scope, new IntuticClients(decisions, { gate: rules, approvals, hashKey }));
      hookRoute(scope, decisions, stopping);
    },
    background: service.gatekeepers.pipe(tap((latest) => (gate = latest))),
  };
};
