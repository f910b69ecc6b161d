import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createParser } from 'eventsource-parser';
import { startControlPlane } from '../../fixtures/control-plane.js';
import { freePort } from '../../fixtures/free-port.js';
import { type Script, type SimulatedSession, startSimulator } from '../../fixtures/simulator/index.js';
import { RULES, type Scene, until } from './scene.js';
import { startSubject } from './subject.js';

const SOPS = fileURLToPath(new URL('../../fixtures/sops', import.meta.url));
const MESSAGE = JSON.stringify({ input: [{ type: 'user.message', content: 'Go ahead' }], stream: true });

type OnFrame = (data: string) => void;

/** Sends a user's message and reads the streamed answer. It rejects unless that ends well, with nothing left to ask. */
export async function chat(url: string, { id }: SimulatedSession, onFrame?: OnFrame): Promise<void> {
  const headers = { 'content-type': 'application/json' };
  const sent = request(`${url}/api/v1/sessions/${id}/turns`, { method: 'POST', headers }).end(MESSAGE);
  const [reply] = (await once(sent, 'response')) as [IncomingMessage];
  let last = '{}';
  const parser = createParser({ onEvent: ({ data }) => ((last = data), onFrame?.(data)) });
  reply.setEncoding('utf8').on('data', (text: string) => parser.feed(text));
  await once(reply, 'end');
  const { state } = JSON.parse(last) as { state?: { status: string; required_actions?: unknown[] } };
  if (state?.status !== 'done' || state.required_actions?.length)
    throw new Error(`An answer ended with ${reply.statusCode} ${last}`);
}

export interface GatewayScene extends Scene {
  /** Resolves once the whole answer is there. The plain bridge has no clients, so there the turn is started directly. */
  readonly send: (session: SimulatedSession, onFrame?: OnFrame) => Promise<unknown>;
}

/** Runs `measure` with one cast of sessions for each `[count, script]`, once the subject has read them all. */
export async function behind<Result>(
  name: 'gateway' | 'localGateway' | 'plain',
  roles: [count: number, script: Script][],
  measure: (scene: GatewayScene) => Promise<Result>,
): Promise<Result> {
  const simulator = await startSimulator({ contract: 'new-turn', logRequests: false });
  const controlPlane = await startControlPlane({ rules: RULES, record: false });
  // As the gateway writes a spec whose author asks for no confirmation.
  const mcp_servers = [{ name: 'ops', preload: true, require_approval_for_tools: ['@all'] }];
  const spec = { ...simulator.setup.defaultSpec, mcp_servers };
  const casts = roles.map(([length, script]) =>
    Array.from({ length }, () => simulator.createSession({ script, spec })),
  );
  const port = await freePort();
  const subject = startSubject(name, {
    ...controlPlane.env,
    ...(name === 'localGateway' && { INTUTIC_SOPS_DIR: SOPS }),
    ...{ TRUEFORGE_BASE_URL: simulator.url, BRIDGE_GATEWAY_PORT: String(port), BRIDGE_PROXY_PORT: 'off' },
  });
  const send: GatewayScene['send'] = (session, onFrame) =>
    name === 'plain' ? session.send().until('done') : chat(`http://127.0.0.1:${port}`, session, onFrame);
  try {
    if (!(await until(() => simulator.count('GET S/events') >= casts.flat().length)))
      throw new Error(`The subject "${name}" did not start.`);
    await sleep(500);
    return await measure({ simulator, subject, casts, send });
  } finally {
    await subject.stop();
    await Promise.all([simulator.stop(), controlPlane.close()]);
  }
}
