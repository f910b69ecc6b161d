import { describe } from '@jest/globals';
import { oneByOne } from '../../fixtures/simulator/index.js';
import { casesOfNewTurn } from './new-turn-cases.js';
import { casesOfSameTurn } from './same-turn-cases.js';
import { casesOfBothContracts } from './server-cases.js';
import { realTarget, useTarget } from './targets.js';
import { shell } from './tools.js';

// Only a pause shows which contract a server speaks.
const probe = await realTarget();
const { state } = await (await probe.run(oneByOne(shell('ls')))).paused();
await probe.close();
const sameTurn = state.status === 'paused';

describe(`the real ${sameTurn ? 'same-turn' : 'new-turn'} server`, () => {
  const target = useTarget(realTarget);
  casesOfBothContracts(target);
  (sameTurn ? casesOfSameTurn : casesOfNewTurn)(target);
});
