import { createParser } from 'eventsource-parser';
import { Observable } from 'rxjs';
import { HEARTBEAT_MS } from '../../service/api/replies.js';
import { ApiError, type Query, send, withQuery } from './api.js';
import type { Frame } from './feed.js';

/** A connection that has been silent for this long is dead, whatever the browser thinks. */
const SILENCE_MS = 3 * HEARTBEAT_MS;

/** Emits `open` and then each verdict. It fails when the connection ends. EventSource cannot send a bearer token. */
export const verdictStream = (query: Query): Observable<Frame | 'open'> =>
  new Observable((subscriber) => {
    const connection = new AbortController();
    const parser = createParser({
      onEvent: ({ id, data }) => data && subscriber.next({ seq: Number(id), json: data }),
    });
    const watch = (): number => window.setTimeout(() => connection.abort(), SILENCE_MS);
    let watchdog = watch();

    async function read(): Promise<never> {
      const { body } = await send(withQuery('verdicts', query), { signal: connection.signal });
      subscriber.next('open');
      const write = (text: string): void => {
        clearTimeout(watchdog);
        watchdog = watch();
        parser.feed(text);
      };
      await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }));
      throw new Error('The stream ended.');
    }
    read().catch((error) =>
      subscriber.error(error instanceof ApiError ? error : new ApiError(0, 'The connection was lost.')),
    );
    return () => {
      clearTimeout(watchdog);
      connection.abort();
    };
  });
