import { describe } from '@jest/globals';
import { casesOfOneAnswer } from './gateway-answer-cases.js';
import { casesOfApprovers } from './gateway-approver-cases.js';
import { casesOfBypasses } from './gateway-bypass-cases.js';
import { realTarget, useTarget } from './targets.js';

describe('the gateway to a real server', () => {
  const target = useTarget(realTarget);
  casesOfOneAnswer(target);
  casesOfBypasses(target);
  casesOfApprovers(target);
});
