import { startSimulator } from '../../../fixtures/simulator/index.js';
import { apiOf } from '../../live/api.js';
import { message, resultsOf, unbroken } from '../../live/gateway-support.js';
import { startServe } from '../../support/serve.js';
import type { Driver } from '../driver.js';
import { serviceControls } from './service.js';

function sessionOn(simulator, api) {
  const script = [];
  const { id } = simulator.createSession({ script });
  return {
    id,
    async propose(...calls) {
      script.push({ calls }, { content: 'Done.' });
      return JSON.stringify(resultsOf(await unbroken(await api.session(id).streamTurn(message('Go on.')))));
    },
    ran: () => simulator.session(id).executions.map(({ tool, input }) => ({ tool, input })),
  };
}

export const gateway = (contract): Driver => ({
  name: `the gateway under ${contract}`,
  source: 'gateway',
  cannot: {
    'answer while a hold is open': 'TrueForge keeps the turn paused for as long as the hold lasts.',
    'run a long number': 'TrueForge rounds it.',
  },
  async start({ sops, holdTimeoutMs }) {
    const simulator = await startSimulator({ contract });
    const env = { BRIDGE_HOLD_TIMEOUT_MS: String(holdTimeoutMs), BRIDGE_GATEWAY_CONFIRM: 'false' };
    const serve = await startServe(simulator.url, { sops, env, outlivesTest: true });
    const controls = serviceControls(serve, (path, json) => serve.api(path, { json }));
    return {
      ...controls,
      newSession: () => sessionOn(simulator, apiOf(serve.gatewayUrl)),
      stop: () => controls.stop().finally(() => simulator.stop()),
    };
  },
});
