import { describe } from '@jest/globals';
import { casesOfTheDoctor } from './doctor-cases.js';
import { realTarget, useTarget } from './targets.js';

describe('doctor on a real server', () => {
  casesOfTheDoctor(useTarget(realTarget));
});
