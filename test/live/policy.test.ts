import { describe } from '@jest/globals';
import { CONTRACTS } from '../../fixtures/simulator/index.js';
import { casesOfTheCompanyPolicy } from './policy-cases.js';
import { simulatedTarget, useTarget } from './targets.js';

describe.each(CONTRACTS)('the company policy on a simulated %s server', (contract) => {
  casesOfTheCompanyPolicy(useTarget(() => simulatedTarget({ contract })));
});
