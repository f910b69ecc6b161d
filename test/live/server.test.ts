import { describe } from '@jest/globals';
import { casesOfNewTurn } from './new-turn-cases.js';
import { casesOfSameTurn } from './same-turn-cases.js';
import { casesOfBothContracts } from './server-cases.js';
import { simulatedTarget, useTarget } from './targets.js';

describe.each([
  ['new-turn', casesOfNewTurn],
  ['same-turn', casesOfSameTurn],
])('the simulated %s server', (contract, ownCases) => {
  const target = useTarget(() => simulatedTarget({ contract }));
  casesOfBothContracts(target);
  ownCases(target);
});
