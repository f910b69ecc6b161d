// A process of readers of the verdict stream. One notes how late each verdict is, and the rest only take the bytes.
import { get, type IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import type { Verdict } from '../../src/journal/events.js';

export interface Heard {
  /** From each verdict's own time, which is taken before it is committed. */
  readonly delaysMs: number[];
  readonly open: number;
}

const [url = '', token, count] = process.argv.slice(2);
const open = (): Promise<IncomingMessage> =>
  new Promise((resolve) => get(url, { headers: { authorization: `Bearer ${token}` }, agent: false }, resolve));

const streams = await Promise.all(Array.from({ length: Number(count) }, open));
const delaysMs: number[] = [];
const parser = createParser({
  onEvent: ({ data }) => delaysMs.push(Date.now() - Date.parse((JSON.parse(data) as Verdict).at)),
});
// The last to connect is the last to be written to.
streams
  .at(-1)
  ?.setEncoding('utf8')
  .on('data', (text: string) => parser.feed(text));
for (const stream of streams) stream.resume();

process.on('message', () =>
  process.send?.({ delaysMs, open: streams.filter(({ closed }) => !closed).length } satisfies Heard),
);
process.on('disconnect', () => process.exit());
process.send?.('connected');
