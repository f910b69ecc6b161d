import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../support/cli.js';

export const fixture = (name) => join(ROOT, 'fixtures/recordings', name);
export const fixtureText = (name) => readFileSync(fixture(name), 'utf8');

export const framesOf = (name) => [...fixtureText(name).matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
export const lines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join('');
export const pretty = (value) => `${JSON.stringify(value, null, 2)}\n`;

export const camelCase = (value) =>
  JSON.parse(JSON.stringify(value), (_key, inner) =>
    inner?.constructor === Object
      ? Object.fromEntries(
          Object.entries(inner).map(([key, v]) => [key.replace(/_(.)/g, (_, c) => c.toUpperCase()), v]),
        )
      : inner,
  );

export const pagesOf = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, n) => ({ data: items.slice(n * size, (n + 1) * size) }));

const sse = fixtureText('parallel-calls.sse');
const frames = framesOf('parallel-calls.sse');
const stored = JSON.parse(fixtureText('parallel-calls.turn-events.json')).data;
const listed = stored.map((event) => ({ turn_id: stored[0].turn_id, event })).reverse();

/** One turn, in each of the ways that people save it. */
export const FORMS = {
  'an SSE capture': sse,
  'SSE with a BOM and CRLF': `\ufeff${sse.replaceAll('\n', '\r\n')}`,
  'SSE with bare CR': sse.replaceAll('\n', '\r'),
  'SSE without blank lines': sse.replaceAll('\n\n', '\n'),
  'SSE that stops at its last data': sse.slice(0, sse.lastIndexOf('\nid:')),
  'SSE with names, comments and no space': sse.replaceAll('data: ', ': ping\nevent: message\ndata:'),
  'SSE with data over several lines': frames
    .map((frame) => `${pretty(frame).replace(/^(?=.)/gm, 'data: ')}\n`)
    .join(''),
  'SSE after HTTP headers': `HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n${sse}data: [DONE]\n\n`,
  'JSON lines': lines(frames),
  'JSON lines, spaced and indented': lines(frames).replaceAll('\n', ' \n\n\t'),
  'JSON lines in camelCase': lines(camelCase(frames)),
  'JSON lines under event': lines(frames.map((event) => ({ turn: 1, event }))),
  'JSON lines under data': lines(frames.map((data) => ({ event: 'message', data }))),
  'JSON lines with data as text': lines(frames.map((frame) => ({ type: 'message', data: JSON.stringify(frame) }))),
  'JSON lines, newest first': lines(stored.toReversed()),
  'pretty-printed events': frames.map(pretty).join(''),
  'an array': JSON.stringify(frames),
  'a pretty-printed array': pretty(frames),
  'a page of turn events': fixtureText('parallel-calls.turn-events.json'),
  'a page of turn events, newest first': pretty({ data: stored.toReversed() }),
  'pages of turn events on one line': pagesOf(stored, 2)
    .map((page) => JSON.stringify(page))
    .join(''),
  'pages of turn events, newest first': lines(pagesOf(stored.toReversed(), 2)),
  'a page of session events': pretty({ data: listed }),
  'pages of session events in camelCase': pagesOf(camelCase(listed), 2).map(pretty).join(''),
  'session events, one a line': lines(listed),
};
