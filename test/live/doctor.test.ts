import { describe } from '@jest/globals';
import { CONTRACTS } from '../../fixtures/simulator/index.js';
import { casesOfTheDoctor } from './doctor-cases.js';
import { simulatedTarget, useTarget } from './targets.js';

describe.each(CONTRACTS)('doctor on a simulated %s server', (contract) => {
  casesOfTheDoctor(useTarget(() => simulatedTarget({ contract })));
});
