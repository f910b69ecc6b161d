import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { Follower } from '../../../journal/follower.js';
import type { Store } from '../../../journal/store/open.js';
import { ApiError } from '../api-error.js';
import { parse, seq } from '../input.js';
import { HEARTBEAT_MS, START_HEADER } from '../replies.js';
import { refuseArchived } from './archived.js';
import type { Broadcast } from './broadcast.js';
import { eventFilter } from './filter.js';
import { StreamClient } from './reader.js';

const MAX_READERS = 1000;

export const streamQuery = z.strictObject({ ...eventFilter, after: seq.optional() });
const streamHeaders = z.object({ 'last-event-id': seq.optional() });

export function streamRoute(api: FastifyInstance, broadcast: Broadcast, follower: Follower, store: Store): void {
  api.get('/verdicts', { exposeHeadRoute: false }, async ({ query, headers, caller }, reply) => {
    const { after, ...filter } = parse(streamQuery, query);
    const asked = parse(streamHeaders, { 'last-event-id': headers['last-event-id'] || undefined })['last-event-id'];
    // The reader may come from another replica, which was further on.
    await follower.catchUp();
    const afterSeq = asked ?? after ?? follower.seq;
    if (caller.isRevoked()) throw new ApiError(401, 'unauthorized', 'The key is revoked.');
    if (afterSeq > follower.seq) {
      const cause = `The journal ends at entry ${follower.seq}, so entry ${afterSeq} was of another journal.`;
      throw new ApiError(409, 'unknown_position', `${cause} Connect again with no position.`);
    }
    await refuseArchived(store, asked ?? after);
    if (broadcast.size >= MAX_READERS) {
      throw new ApiError(503, 'too_many_readers', `The stream already has ${MAX_READERS} readers.`);
    }

    const { raw } = reply.hijack();
    // The end of the connection ends the body, so a shared buffer goes out as it is, with no chunk headers around it.
    raw.useChunkedEncodingByDefault = false;
    raw.writeHead(200, {
      'content-type': 'text/event-stream; charset=utf-8',
      'cache-control': 'no-store, no-transform',
      'x-content-type-options': 'nosniff',
      'x-accel-buffering': 'no',
      [START_HEADER]: afterSeq,
    });
    raw.write(`id: ${afterSeq}\n\n`);
    // Heartbeats keep this from firing, unless the reader has stopped reading.
    raw.setTimeout(4 * HEARTBEAT_MS, () => raw.destroy());
    await broadcast.add(new StreamClient(raw, filter, caller.isRevoked), afterSeq).catch(() => raw.destroy());
  });
}
