import type { ClientRequest } from 'node:http';
import { TLSSocket } from 'node:tls';
import type { Exchange } from '../../../util/http/client.js';

/**
 * Calls `check` just before a request's first byte is written, and fails the request with whatever it throws.
 * Making a request takes several ticks, and connecting may take seconds: time enough for a lease to lapse.
 */
export function checkBeforeWriting(exchange: Exchange, check: () => void): void {
  exchange.once('request', (request: ClientRequest) =>
    request.once('socket', (socket) => {
      const confirm = (): void => {
        try {
          check();
        } catch (error) {
          socket.destroy();
          exchange.destroy(error as Error);
        }
      };
      if (request.reusedSocket) confirm();
      else socket.prependOnceListener(socket instanceof TLSSocket ? 'secureConnect' : 'connect', confirm);
    }),
  );
}
