import { describe } from '@jest/globals';
import { CONTRACTS } from '../../fixtures/simulator/index.js';
import { casesOfTheDaemon } from './daemon-cases.js';
import { simulatedTarget, useTarget } from './targets.js';

describe.each(CONTRACTS)('the daemon on a simulated %s server', (contract) => {
  casesOfTheDaemon(useTarget(() => simulatedTarget({ contract })));
});
