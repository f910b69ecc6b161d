import { describe } from '@jest/globals';
import { CONTRACTS } from '../../fixtures/simulator/index.js';
import { casesOfSdk } from './gateway-sdk-cases.js';
import { casesOfUsers } from './gateway-user-cases.js';
import { plainSdk } from './plain-sdk.js';
import { simulatedTarget, useTarget } from './targets.js';

describe.each(CONTRACTS)('clients of the gateway to a simulated %s server', (contract) => {
  describe('a program', () => {
    casesOfSdk(
      useTarget(() => simulatedTarget({ contract })),
      plainSdk,
      5,
    );
  });

  describe('signed-in users', () => {
    casesOfUsers(useTarget(() => simulatedTarget({ contract, oidc: true })));
  });
});
