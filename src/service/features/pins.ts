import { type Pins, pinsFold } from '../../core/pins/pins.js';
import { toolRoutes } from '../api/tool-routes.js';
import type { FeatureOf } from './feature.js';

/** Shows the tools of MCP servers as they were pinned, and lets a person accept a change. */
export const pinnedTools: FeatureOf = ({ journal, follower, view }) => {
  const latest = async (): Promise<Pins> => {
    const { state } = await view(pinsFold);
    await follower.catchUp();
    return state;
  };
  return { api: (api) => toolRoutes(api, journal, latest) };
};
