import { describe } from '@jest/globals';
import { CONTRACTS } from '../../fixtures/simulator/index.js';
import { casesOfReplicas } from '../live/gateway-replica-cases.js';
import { simulatedTarget, useTarget } from '../live/targets.js';
import { usePostgres } from '../support/postgres.js';

const postgres = usePostgres();

describe.each(CONTRACTS)('under %s', (contract) => {
  const target = useTarget(() => simulatedTarget({ contract }));
  describe('with the watcher', () => casesOfReplicas(target, postgres));
  describe('with sign-in and no watcher', () =>
    casesOfReplicas(target, postgres, () => target.simulator.logIn('owner').bearer));
});
