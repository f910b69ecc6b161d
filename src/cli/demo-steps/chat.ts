import { concatAll, defer, lastValueFrom, map, type Observable, retry } from 'rxjs';
import { sessionPath } from '../../adapters/trueforge/api/client.js';
import { type Frame, framesIn } from '../../adapters/trueforge/api/frames.js';
import { Http } from '../../adapters/trueforge/api/http.js';
import { RULES } from './processes.js';

const READY = { delay: 50, count: 400 };

export const SERVE = ['serve', '--local', '--sops', RULES];

/** The settings of a `serve` in front of this server. No person sits at the simulated clients, so none is asked to confirm. */
export const gatewaySettings = (trueforgeUrl: string): Record<string, string> => ({
  TRUEFORGE_BASE_URL: trueforgeUrl,
  BRIDGE_PORT: '0',
  BRIDGE_GATEWAY_PORT: '0',
  BRIDGE_GATEWAY_CONFIRM: 'false',
  BRIDGE_PROXY_PORT: 'off',
});

/** A gateway listens a moment before it can start a turn. `address` is that of the console. */
export function untilReady(address: string): Promise<void> {
  const ask = async (): Promise<void> => {
    const reply = await fetch(`${address}/readyz`);
    const problems = await reply.text();
    if (!reply.ok) throw new Error(`The demo's gateway is not ready: ${problems}`);
  };
  return lastValueFrom(defer(ask).pipe(retry(READY)));
}

/** Sends a message as a chat client would, and gives the events of the answer. */
export function chat(gatewayUrl: string, sessionId: string, content: string): Observable<Frame> {
  const turn = { input: [{ type: 'user.message', content }], stream: true };
  return defer(() => new Http({ baseUrl: gatewayUrl }).open(`${sessionPath(sessionId)}/turns`, turn)).pipe(
    map((reply) => framesIn(reply)),
    concatAll(),
    map(({ event }) => event),
  );
}
