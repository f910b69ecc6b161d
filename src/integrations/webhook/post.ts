import { createHmac } from 'node:crypto';
import { within } from '../../util/http/body.js';
import type { Notice } from './notice.js';
import { payloadOf } from './payload.js';
import { stringifyJson } from '../../util/json.js';

const DEADLINE_MS = 10_000;
const LONGEST_WAIT_MS = 3_600_000;

export interface Receiver {
  /** A secret, as whoever knows it can post there. */
  readonly url: string;
  /** Each message has a signature by each. */
  readonly signingKeys: readonly Buffer[];
}

/** Its message names neither the URL nor its host, and quotes no reply. */
export class NotDelivered extends Error {
  constructor(
    message: string,
    readonly status?: number,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

/** As the Standard Webhooks specification defines it. */
export const signatureOf = (key: Buffer, id: string, timestamp: string, body: string): string =>
  `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`;

/** Makes a function that sends a notice once, and resolves if the receiver has taken it. */
export async function poster({ url, signingKeys }: Receiver): Promise<(notice: Notice) => Promise<void>> {
  // A service with no webhook has no other use for got.
  const { httpClient, responseOf } = await import('../../util/http/client.js');
  const send = httpClient();
  return async (notice) => {
    const payload = payloadOf(notice);
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signature = signingKeys
      .map((key) => signatureOf(key, notice.id, timestamp, stringifyJson(payload)))
      .join(' ');
    const headers = {
      'webhook-id': notice.id,
      'webhook-timestamp': timestamp,
      ...(signature && { 'webhook-signature': signature }),
    };
    const exchange = send(url, headers, payload);
    const reply = await within(DEADLINE_MS, exchange, responseOf(exchange)).catch(({ code }: { code?: string }) => {
      throw new NotDelivered(
        `The receiver did not answer (${code === undefined || code === 'ERR_GOT_REQUEST_ERROR' ? 'timed out' : code}).`,
      );
    });
    exchange.destroy();
    if (reply.statusCode < 300) return;
    const retryAfterMs = Math.min(LONGEST_WAIT_MS, 1000 * Number(reply.headers['retry-after']) || 0);
    throw new NotDelivered(`The receiver answered with status ${reply.statusCode}.`, reply.statusCode, retryAfterMs);
  };
}
