import { describe } from '@jest/globals';
import { casesOfTheCompanyPolicy } from './policy-cases.js';
import { realTarget, useTarget } from './targets.js';

describe('the company policy on a real server', () => {
  casesOfTheCompanyPolicy(useTarget(realTarget));
});
