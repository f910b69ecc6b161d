import type { Fold } from '../journal/fold.js';
import type { Call } from '../policy/call.js';

const MAX_TOOLS = 1000;

export type ToolName = Pick<Call, 'server' | 'tool'>;

/** The tools that have been judged, for people to choose from. */
export const toolNamesFold: Fold<ToolName[]> = {
  name: 'tool-names/1',
  events: ['verdict'],
  initial: () => [],
  evolve(tools, { event }) {
    if (event.event !== 'verdict' || tools.some(({ server, tool }) => tool === event.tool && server === event.server))
      return;
    if (tools.push({ server: event.server, tool: event.tool }) > MAX_TOOLS) tools.shift();
  },
};
