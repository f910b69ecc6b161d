import { z } from 'zod';
import { acceptChange, NoChangeError, type Pin, pinsFold } from '../../core/pins/pins.js';
import type { ToolAccepted } from '../../journal/pin-events.js';
import { ApiError } from '../api/api-error.js';
import { type List, parse, text } from '../api/input.js';
import type { FeatureOf } from './feature.js';

const ToolsQuery = z.strictObject({ server: text.optional() });
const AcceptBody = z.strictObject({ server: text, tool: text, hash: text.optional() });

/** Shows the tools of MCP servers as they were pinned, and lets a person accept a change. */
export const pinnedTools: FeatureOf = ({ journal, follower, view }) => {
  const latest = async (): Promise<Record<string, Pin>> => {
    const { state } = await view(pinsFold);
    await follower.catchUp();
    return state;
  };
  return {
    api(api) {
      api.get('/tools', async ({ query }): Promise<List<Pin>> => {
        const { server } = parse(ToolsQuery, query);
        return { data: Object.values(await latest()).filter((pin) => server === undefined || pin.server === server) };
      });

      api.post('/tools/accept', async ({ body, caller }): Promise<ToolAccepted> => {
        const acceptance = { ...parse(AcceptBody, body), by: caller.actor };
        try {
          // It names its version, so a change that comes in between is not accepted with it.
          const accepted = acceptChange(await latest(), acceptance, new Date().toISOString());
          await journal.append([accepted]);
          return accepted;
        } catch (error) {
          throw error instanceof NoChangeError ? new ApiError(409, 'no_such_change', error.message) : error;
        }
      });
    },
  };
};
