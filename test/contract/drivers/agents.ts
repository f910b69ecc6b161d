import { randomUUID } from 'node:crypto';
import { DecisionClient } from '../../../src/adapters/agents/client.js';
import { Gate } from '../../../src/sdk/gate.js';
import { stringifyJson } from '../../../src/util/json.js';
import { intuticClient } from '../../agents/intutic-client.js';
import { startBridge } from '../../agents/support.js';
import type { Driver } from '../driver.js';
import { sessionOn } from './library.js';
import { serviceControls } from './service.js';

/** `connect` gives the function that makes a session, or that and the one to call at the end. */
async function start({ sops, holdTimeoutMs }, connect) {
  const env = { BRIDGE_HOLD_TIMEOUT_MS: String(holdTimeoutMs) };
  const bridge = await startBridge({ sops, env, outlivesTest: true });
  const controls = serviceControls(bridge, (path, json) => bridge.api(path, { json }));
  const { newSession, close } = connect({ url: bridge.url(), key: bridge.agentKey });
  return { ...controls, newSession, stop: async () => (await close?.(), controls.stop()) };
}

/** A step's calls are asked about in turn, and run after that. `ask` gives a refusal's text, or the way to report a result. */
function sessionAsking(ask) {
  const id = randomUUID();
  const ran = [];
  return {
    id,
    ran: () => ran,
    async propose(...calls) {
      const answers = [];
      for (const call of calls) answers.push(await ask(id, call));
      for (const [at, { tool, input, result = 'ok' }] of calls.entries()) {
        if (typeof answers[at] === 'string') continue;
        ran.push({ tool, input });
        await answers[at](result);
      }
      return answers.filter((answer) => typeof answer === 'string').join('\n');
    },
  };
}

export const decisionApi: Driver = {
  name: 'the decision API',
  source: 'api',
  cannot: {},
  start: (options) =>
    start(options, (connection) => {
      const client = new DecisionClient(connection, { stringify: stringifyJson });
      const leaving = new AbortController();
      async function ask(session_id, { tool, input }) {
        const wait = { waitMs: options.holdWaitMs, signal: leaving.signal };
        const { decision, message, call_id } = await client.decideAndWait({ session_id, tool, input }, wait);
        return decision === 'allow' ? (result) => client.report({ session_id, call_id, result }) : message;
      }
      return { newSession: () => sessionAsking(ask), close: () => leaving.abort() };
    }),
};

export const connectedLibrary: Driver = {
  name: 'the connected library',
  source: 'library',
  cannot: {},
  start: (options) =>
    start(options, ({ url, key }) => {
      const gate = new Gate({ bridgeUrl: url, bridgeKey: key });
      const about = options.holdWaitMs === 0 ? { hold: 'throw' } : {};
      return { newSession: () => sessionOn(gate, about), close: () => gate.close() };
    }),
};

export const intuticRoutes: Driver = {
  name: "Intutic's routes",
  source: 'api',
  cannot: {
    'wait for a hold': "Intutic's clients are refused at once, and make the call again.",
    'report a result': 'Its protocol has no message for one.',
  },
  start: (options) =>
    start(options, (connection) => {
      async function ask(sessionId, { tool, input }) {
        const client = intuticClient(connection, sessionId);
        const { allowed, reason, decisionId: gateDecisionId } = await client.hookGate(tool, input);
        return allowed ? () => client.emit('tool_allowed', tool, input, { gateDecisionId }) : reason;
      }
      return { newSession: () => sessionAsking(ask) };
    }),
};
