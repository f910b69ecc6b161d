import { startSimulator } from '../../../fixtures/simulator/index.js';
import { startDaemon } from '../../support/daemon.js';
import type { Driver } from '../driver.js';
import { serviceControls } from './service.js';

function sessionOn(simulator) {
  const script = [];
  const session = simulator.createSession({ script });
  return {
    id: session.id,
    async propose(...calls) {
      const toldBefore = session.told.length;
      script.push({ calls }, { content: 'Done.' });
      await session.send().until('done');
      return JSON.stringify(session.told.slice(toldBefore));
    },
    ran: () => session.executions.map(({ tool, input }) => ({ tool, input })),
  };
}

export const watcher = (contract): Driver => ({
  name: `the watcher under ${contract}`,
  source: 'watcher',
  cannot: {
    'answer while a hold is open': 'TrueForge keeps the turn paused for as long as the hold lasts.',
    'run a long number': 'TrueForge rounds it.',
  },
  async start({ sops, holdTimeoutMs }) {
    const simulator = await startSimulator({ contract });
    const env = { BRIDGE_HOLD_TIMEOUT_MS: String(holdTimeoutMs) };
    const daemon = await startDaemon(simulator.url, { sops, env, outlivesTest: true });
    const controls = serviceControls(daemon, (path, json) => daemon.api(path, { json }));
    return {
      ...controls,
      newSession: () => sessionOn(simulator),
      stop: () => controls.stop().finally(() => simulator.stop()),
    };
  },
});
