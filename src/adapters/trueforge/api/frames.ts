import { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { EventSource } from 'eventsource';
import { createParser } from 'eventsource-parser';
import { Observable } from 'rxjs';
import { parseJson } from '../../../util/json.js';
import { type Http, MAX_REPLY_BYTES, type Reply } from './http.js';

/** A streamed event, of which little is read. Nothing has checked its shape. */
export interface Frame {
  readonly id?: string;
  readonly type?: string;
  readonly turn_id?: string;
  readonly state?: {
    readonly status?: string;
    readonly required_actions?: readonly object[] | null;
    readonly metrics?: Readonly<Record<string, number>>;
  };
}

/** A frame with its text, for passing on. `number` is its SSE id, which only a `new-turn` server gives. */
export interface RawFrame {
  readonly event: Frame;
  readonly data: string;
  readonly number?: string;
}

const frameOf = (data: string): Frame => parseJson(data) ?? {};

/** The frames of a turn that someone else started. It completes when the stream ends, or is refused, for any reason. */
export function subscribeTo(http: Http, path: string): Observable<Frame> {
  return new Observable((subscriber) => {
    const source = new EventSource(http.urlOf(path), {
      fetch: async (url) => {
        const reply = await http.open(path);
        subscriber.add(() => reply.body.destroy());
        const body = Readable.toWeb(reply.body);
        // EventSource buffers without limit.
        let bytes = 0;
        reply.body.on('data', ({ length }: Buffer) => (bytes += length) > MAX_REPLY_BYTES && subscriber.complete());
        const headers = { get: () => String(reply.headers['content-type']) };
        return { url: String(url), status: 200, redirected: false, headers, body };
      },
    });
    source.onmessage = ({ data }) => subscriber.next(frameOf(data as string));
    // Left open, EventSource would reconnect by itself.
    source.onerror = () => subscriber.complete();
    return () => source.close();
  });
}

/** The frames in the reply to a POST, which EventSource cannot make. It completes with the turn, or the stream. */
export function framesIn({ body }: Pick<Reply, 'body'>): Observable<RawFrame> {
  return new Observable((subscriber) => {
    const end = (): void => subscriber.complete();
    const onEvent = ({ data, id }: { data: string; id?: string }): void => {
      const event = frameOf(data);
      subscriber.next({ event, data, number: id });
      if (event.type === 'turn.done') end();
    };
    const parser = createParser({ maxBufferSize: MAX_REPLY_BYTES, onEvent, onError: end });
    const decoder = new StringDecoder();
    body.on('data', (chunk: Buffer) => subscriber.closed || parser.feed(decoder.write(chunk)));
    body.once('end', end).once('close', end).on('error', end);
    if (body.destroyed) end();
    // A stream that ends by itself leaves its socket for the next request, so it gets a moment to do that.
    return () => {
      const timer = setTimeout(() => body.destroy(), 500).unref();
      body.once('end', () => clearTimeout(timer));
    };
  });
}
