import { describe } from '@jest/globals';
import { casesOfClientsAnswers } from './client-answer-cases.js';
import { realTarget, useTarget } from './targets.js';

describe('clients that answer on a real server', () => {
  casesOfClientsAnswers(useTarget(realTarget));
});
