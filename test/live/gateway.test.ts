import { describe } from '@jest/globals';
import { CONTRACTS } from '../../fixtures/simulator/index.js';
import { casesOfOneAnswer } from './gateway-answer-cases.js';
import { casesOfApprovers } from './gateway-approver-cases.js';
import { casesOfBypasses } from './gateway-bypass-cases.js';
import { simulatedTarget, useTarget } from './targets.js';

describe.each(CONTRACTS)('the gateway to a simulated %s server', (contract) => {
  const target = useTarget(() => simulatedTarget({ contract }));
  casesOfOneAnswer(target);
  casesOfBypasses(target);
  casesOfApprovers(target);
});
