import { approvals } from './approvals.js';
import { behaviour } from './behaviour.js';
import { loadMastra } from './rig.js';
import { sessions } from './sessions.js';
import { waysRound } from './ways-round.js';

const mastra = await loadMastra('@mastra/core', '@mastra/mcp');

waysRound('latest', mastra);
behaviour(mastra);
sessions(mastra);
approvals(mastra);
