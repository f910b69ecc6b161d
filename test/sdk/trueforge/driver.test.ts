import { startSimulator } from '../../../fixtures/simulator/index.js';
import { afterTest } from '../support.js';
import { driverCases } from './driver-cases.js';
import { standIn } from './stand-in.js';

driverCases(async (script) => {
  const simulator = await startSimulator({ contract: 'new-turn' });
  afterTest(() => simulator.stop());
  const simulated = simulator.createSession({ script });
  return {
    session: standIn(simulated),
    resolver: () => ({}),
    input: 'Go.',
    executions: () => simulated.executions.filter(({ server }) => server !== null),
    told: simulated.told,
    signIn: () => undefined,
  };
});
