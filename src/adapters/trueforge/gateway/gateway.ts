import type { IncomingMessage, ServerResponse } from 'node:http';
import { TrueForgeError } from '../api/http.js';
import type { Confirmations } from '../session/confirmations.js';
import { BodyReader } from './body.js';
import { GatewayError, OUTCOME_UNKNOWN, sendError } from './errors.js';
import { isInlineResource } from './headers.js';
import type { JsonObject } from './json.js';
import { parseTarget } from './path.js';
import { GatewayRequest } from './request.js';
import { EXTRA_WRITES, isRead, type Route, RouteTable } from './routes.js';
import { rewriteSpec } from './spec-rewrite.js';
import type { TurnHandler } from './turn-handler.js';
import type { Upstream } from './upstream.js';

export interface GatewayOptions {
  readonly upstream: Upstream;
  readonly turns: TurnHandler;
  readonly confirmations: Pick<Confirmations, 'forget'>;
  readonly extraWrites: readonly string[];
  readonly maxBodyBytes: number;
  /** For the gateway's own faults. The client is told only that there was one. */
  readonly onError: (error: unknown) => void;
}

const hasBody = ({ headers }: IncomingMessage): boolean =>
  headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > 0;

const unknownWrite = (line: string): GatewayError =>
  new GatewayError(
    403,
    `The gateway does not know "${line}", so it cannot tell whether that could run a tool. ` +
      `If it cannot, an operator can list it in ${EXTRA_WRITES}.`,
  );

/** A reverse proxy for all of TrueForge, which lets through only the writes that it understands. */
export class Gateway {
  readonly #options: GatewayOptions;
  readonly #routes: RouteTable;
  readonly #bodies: BodyReader;
  readonly #open = new Set<Promise<void>>();

  constructor(options: GatewayOptions) {
    this.#options = options;
    this.#routes = new RouteTable(options.extraWrites);
    this.#bodies = new BodyReader(options.maxBodyBytes);
  }

  get openRequests(): number {
    return this.#open.size;
  }

  readonly handle = (incoming: IncomingMessage, response: ServerResponse): void => {
    const serving = this.#serve(incoming, response)
      .catch((error: unknown) => sendError(response, this.#toClientError(error, incoming)))
      .finally(() => this.#open.delete(serving));
    this.#open.add(serving);
  };

  /** Resolves when the requests that are open now have ended. */
  async drain(): Promise<void> {
    await Promise.all(this.#open);
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { upstream, turns, confirmations } = this.#options;
    const { method = 'GET', url = '' } = incoming;
    this.#checkHeaders(incoming);
    const target = parseTarget(url);
    const match = this.#routes.match(method, target.segments);
    if (!match) throw unknownWrite(`${method} ${target.path}`);

    const { route, ids } = match;
    const request = new GatewayRequest({
      incoming,
      response,
      upstream,
      target,
      ids,
      body: await this.#bodyOf(incoming, route),
      streamsBody: !route.body && !isRead(method) && hasBody(incoming),
      unrepeatable: route.unrepeatable,
      afterSending: () => route.changesTools && confirmations.forget(),
    });
    // The table gives each handler the ids and the body that it expects.
    await (route.handler ? turns[route.handler](request as never) : request.forward());
  }

  #checkHeaders({ headers }: IncomingMessage): void {
    if (headers.via?.includes(this.#options.upstream.via)) {
      throw new GatewayError(508, 'TRUEFORGE_BASE_URL leads back to the gateway. Set it to TrueForge itself.');
    }
    // Some clients offer h2c with every request, and carry on when it is ignored.
    if (headers.upgrade !== undefined && headers.upgrade !== 'h2c') {
      throw new GatewayError(403, 'The gateway cannot see into an upgraded connection, such as a WebSocket. Use HTTP.');
    }
    const inline = Object.keys(headers).find(isInlineResource);
    if (inline) {
      throw new GatewayError(
        403,
        `The header ${inline} adds to a turn what the gateway cannot make pause. Put it in the agent's spec.`,
      );
    }
  }

  async #bodyOf(incoming: IncomingMessage, { body, spec }: Route): Promise<JsonObject | undefined> {
    if (body === undefined || body === 'ignored') return undefined;
    const parsed = await this.#bodies.read(incoming, { optional: body === 'optional json' });
    return spec ? rewriteSpec(parsed, spec) : parsed;
  }

  #toClientError(error: unknown, { method = 'GET' }: IncomingMessage): GatewayError {
    if (error instanceof GatewayError) return error;
    // These come from the reads that go before a write, so trying again is safe.
    if (error instanceof TrueForgeError) {
      const { status = 502, said } = error.failure;
      return said !== undefined && status >= 400
        ? new GatewayError(status, said)
        : new GatewayError(502, 'The gateway got no usable answer from TrueForge.');
    }
    this.#options.onError(error);
    return new GatewayError(isRead(method) ? 500 : OUTCOME_UNKNOWN, 'The gateway failed. Its log has the cause.');
  }
}
