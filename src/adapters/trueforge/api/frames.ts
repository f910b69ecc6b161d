import { Readable } from 'node:stream';
import { EventSource } from 'eventsource';
import { createParser } from 'eventsource-parser';
import { Observable } from 'rxjs';
import type { Exchange } from '../../../util/http/client.js';
import { type Http, MAX_REPLY_BYTES } from './http.js';

/** A streamed event. It is only ever a hint to read what is stored, so little of it is read and none of it trusted. */
export interface Frame {
  readonly type?: string;
  readonly turn_id?: string;
  readonly state?: { readonly status?: string };
}

function frameOf(data: string): Frame {
  try {
    return (JSON.parse(data) as Frame | null) ?? {};
  } catch {
    return {};
  }
}

/** The frames of a turn that someone else started. It completes when the stream ends, or is refused, for any reason. */
export function subscribeTo(http: Http, path: string): Observable<Frame> {
  return new Observable((subscriber) => {
    const source = new EventSource(http.urlOf(path), {
      fetch: async (url) => {
        const reply = await http.open(path);
        subscriber.add(() => reply.destroy());
        // EventSource buffers without limit.
        reply.on('downloadProgress', ({ transferred }) => transferred > MAX_REPLY_BYTES && subscriber.complete());
        const headers = { get: () => reply.response?.headers['content-type'] ?? null };
        return { url: String(url), status: 200, redirected: false, headers, body: Readable.toWeb(reply) };
      },
    });
    source.onmessage = ({ data }) => subscriber.next(frameOf(data as string));
    // Left open, EventSource would reconnect by itself.
    source.onerror = () => subscriber.complete();
    return () => source.close();
  });
}

/** The frames in the reply to a POST, which EventSource cannot make. It completes with the turn, or the stream. */
export function framesIn(reply: Exchange): Observable<Frame> {
  return new Observable((subscriber) => {
    const end = (): void => subscriber.complete();
    const onEvent = ({ data }: { data: string }): void => {
      const frame = frameOf(data);
      subscriber.next(frame);
      if (frame.type === 'turn.done') end();
    };
    const parser = createParser({ maxBufferSize: MAX_REPLY_BYTES, onEvent, onError: end });
    reply.setEncoding('utf8').on('data', (text: string) => subscriber.closed || parser.feed(text));
    reply.once('end', end).once('close', end);
    if (reply.destroyed) end();
    // A stream that ends by itself leaves its socket for the next request, so it gets a moment to do that.
    return () => {
      const timer = setTimeout(() => reply.destroy(), 500).unref();
      reply.once('end', () => clearTimeout(timer));
    };
  });
}
