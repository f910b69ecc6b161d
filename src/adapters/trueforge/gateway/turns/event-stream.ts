import type { ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import { AsyncSubject } from 'rxjs';

/** Node's `fetch` gives up on a stream that is silent for five minutes, and many proxies sooner. */
const KEEP_ALIVE_MS = 15_000;
/** A client that falls this far behind is cut off. Its turn goes on, and it can subscribe again. */
const MOST_UNSENT_BYTES = 8 * 2 ** 20;

/** A reply of server-sent events. */
export class EventStream {
  /** Emits once the reply has ended, or the client has left. */
  readonly closed = new AsyncSubject<true>();

  constructor(private readonly response: ServerResponse) {
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache',
      'x-accel-buffering': 'no',
    });
    response.flushHeaders();
    const keepAlive = setInterval(() => this.#write(': keep-alive\n\n'), KEEP_ALIVE_MS);
    finished(response, () => {
      clearInterval(keepAlive);
      this.closed.next(true);
      this.closed.complete();
    });
  }

  send(data: string, id?: number): void {
    const lines = data.replaceAll('\n', '\ndata: ');
    this.#write(id === undefined ? `data: ${lines}\n\n` : `data: ${lines}\nid: ${id}\n\n`);
  }

  end(): void {
    this.response.end();
  }

  #write(text: string): void {
    if (this.response.writableLength > MOST_UNSENT_BYTES) this.response.destroy();
    else if (!this.response.writableEnded) this.response.write(text);
  }
}
