import { describe } from '@jest/globals';
import { casesOfTheDaemon } from './daemon-cases.js';
import { realTarget, useTarget } from './targets.js';

describe('the daemon on a real server', () => {
  casesOfTheDaemon(useTarget(realTarget));
});
