import { Observable } from 'rxjs';
import { Agent, type Dispatcher } from 'undici';
import { parseJson, stringifyJson } from '../json.js';
import { type JsonClient, type JsonReply, timedOut, TooLargeError } from './body.js';

/** For requests that every call makes. Like the client on got, it retries nothing and follows no redirect. */
export function undiciJsonClient(): JsonClient {
  const agent = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
  return ({ origin, path, headers, json, maxBytes, timeoutMs }) =>
    new Observable((subscriber) => {
      const chunks: Buffer[] = [];
      let size = 0;
      let head: Omit<JsonReply, 'body'>;
      let underWay: Dispatcher.DispatchController | undefined;
      const cancel = (): void => underWay?.abort(new Error('cancelled'));
      agent.dispatch(
        {
          origin,
          path,
          method: json ? 'POST' : 'GET',
          headers: { 'user-agent': 'trueforge-bridge', 'content-type': json && 'application/json', ...headers },
          body: json && stringifyJson(json),
        },
        {
          onRequestStart(controller) {
            underWay = controller;
            if (subscriber.closed) cancel();
          },
          onResponseStart: (_controller, statusCode, headers) => (head = { statusCode, headers }),
          onResponseData(_controller, chunk) {
            if ((size += chunk.length) > maxBytes) subscriber.error(new TooLargeError(maxBytes));
            else chunks.push(chunk);
          },
          onResponseEnd() {
            underWay = undefined;
            subscriber.next({ body: parseJson(Buffer.concat(chunks).toString()), ...head });
            subscriber.complete();
          },
          onResponseError: (_controller, error) => subscriber.error(error),
        },
      );
      const timer = setTimeout(() => subscriber.error(timedOut(timeoutMs)), timeoutMs);
      return () => {
        clearTimeout(timer);
        cancel();
      };
    });
}
