import { concatAll, defer, map, type Observable } from 'rxjs';
import { sessionPath } from '../../adapters/trueforge/api/client.js';
import { type Frame, framesIn } from '../../adapters/trueforge/api/frames.js';
import { Http } from '../../adapters/trueforge/api/http.js';

/** Sends a message as a chat client would, and gives the events of the answer. */
export function chat(gatewayUrl: string, sessionId: string, content: string): Observable<Frame> {
  const turn = { input: [{ type: 'user.message', content }], stream: true };
  return defer(() => new Http({ baseUrl: gatewayUrl }).open(`${sessionPath(sessionId)}/turns`, turn)).pipe(
    map((reply) => framesIn(reply)),
    concatAll(),
    map(({ event }) => event),
  );
}
