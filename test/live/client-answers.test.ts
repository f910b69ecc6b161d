import { describe } from '@jest/globals';
import { CONTRACTS } from '../../fixtures/simulator/index.js';
import { casesOfClientsAnswers } from './client-answer-cases.js';
import { simulatedTarget, useTarget } from './targets.js';

describe.each(CONTRACTS)('clients that answer on a simulated %s server', (contract) => {
  casesOfClientsAnswers(useTarget(() => simulatedTarget({ contract })));
});
