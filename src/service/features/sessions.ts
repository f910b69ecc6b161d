import { agentsFold } from '../../core/holds/halt-targets.js';
import { toolNamesFold } from '../../insights/tool-names.js';
import type { Names } from '../api/replies.js';
import { sessionRoutes } from '../api/session-routes.js';
import type { FeatureOf } from './feature.js';

/** Lists the sessions, agents and tools that the journal knows. */
export const sessions: FeatureOf = ({ journal, follower, controls, view }) => ({
  api(api) {
    sessionRoutes(api, journal, () => follower.catchUp().then(() => controls));
    api.get('/names', async (): Promise<Names> => {
      const [agents, tools] = await Promise.all([view(agentsFold), view(toolNamesFold), follower.catchUp()]);
      return { agents: agents.state, tools: tools.state };
    });
  },
});
