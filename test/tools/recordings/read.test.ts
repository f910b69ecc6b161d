import { basename, join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { UserError } from '../../../src/util/errors.js';
import { lineBatches } from '../../../src/tools/recordings/lines.js';
import { readRecordings } from '../../../src/tools/recordings/read.js';
import { collect } from '../../journal/store/support.js';
import { scratch } from '../../support/cli.js';
import { camelCase, fixture, fixtureText, FORMS, framesOf, lines, pagesOf, pretty } from './forms.js';

/** Reads texts saved as files named a, b, c and so on. */
function read(texts, onSkipped = () => undefined) {
  const files = Object.fromEntries([texts].flat().map((text, n) => [String.fromCharCode(97 + n), text]));
  const folder = scratch(files);
  return collect(
    readRecordings(
      Object.keys(files).map((name) => join(folder, name)),
      onSkipped,
    ),
  );
}

/** A streamed message has the time when it began, and a stored one the time when it ended. */
const comparable = (events) => events.map(({ turnId, event: { created_at, ...event } }) => ({ turnId, ...event }));
const sessionsOf = (events) => [...new Set(events.map(({ sessionId }) => basename(sessionId)))];
const argumentsOf = (events) =>
  events
    .flatMap(({ event }) => (event.type === 'model.message' && event.tool_calls) || [])
    .map((call) => call.function.arguments);

const frames = framesOf('parallel-calls.sse');
const CALLS = ['{"command":"ls /srv/logs"}', '{"path":"/srv/logs/app.log"}', '{"command":"rm -rf /srv/logs"}'];
const CHAINED = ['sse', 'turn2.sse', 'turn3.sse'].map((end) => fixtureText(`chained-pauses.${end}`));

describe('forms', () => {
  it.each(Object.keys(FORMS))('reads %s as the events that the server stored', async (form) => {
    const events = await read(FORMS[form]);
    expect(events.map(({ event }) => event.type)).toEqual([
      'turn.created',
      'model.message',
      'tool.approval_required',
      'turn.done',
    ]);
    expect(argumentsOf(events)).toEqual(CALLS);
    expect(comparable(events)).toEqual(comparable(await read(FORMS['a page of turn events'])));
    expect(sessionsOf(events)).toEqual(['a']);
  });

  it.each([1, 2, 3, 5, 100])(
    'orders a session saved in pages of %s, in one file or many, either way round',
    async (size) => {
      const expected = comparable(await read(CHAINED));
      const pages = pagesOf(JSON.parse(fixtureText('chained-pauses.session-events.json')).data, size).map(pretty);
      for (const saved of [pages.join(''), pages, pages.toReversed()]) {
        const events = await read(saved);
        expect(comparable(events)).toEqual(expected);
        expect(sessionsOf(events)).toHaveLength(1);
      }
    },
  );

  it('orders long runs of lines in either direction', async () => {
    const results = Array.from({ length: 120 }, (_, n) => ({
      type: 'tool.response',
      id: `e${n}`,
      tool_call_id: 'c',
      created_at: new Date(n * 1000).toISOString(),
    }));
    for (const saved of [results, results.toReversed()]) {
      expect((await read(lines(saved))).map(({ event }) => event.id)).toEqual(results.map(({ id }) => id));
    }
  });

  it('never respells arguments or results', async () => {
    const toolCalls = ['{"filePath":1}', { filePath: 1 }].map((given) => ({ id: 'c', function: { arguments: given } }));
    const events = await read(
      lines([
        { type: 'model.message', id: 'm', toolCalls },
        { type: 'tool.response', toolCallId: 'c', content: { exitCode: 0 } },
      ]),
    );
    expect(argumentsOf(events)).toEqual(['{"filePath":1}', { filePath: 1 }]);
    expect(events[1].event.content).toEqual({ exitCode: 0 });
  });

  it('finds the same lines wherever the chunks are cut', async () => {
    const bytes = Buffer.from('\ufeffé\u2028😀\r\n\r\nb\rc\nd');
    for (let cut = 0; cut <= bytes.length; cut++) {
      const batches = await collect(lineBatches('a', [bytes.subarray(0, cut), bytes.subarray(cut)]));
      expect(batches.flat()).toEqual(['é\u2028😀', '', 'b', 'c', 'd']);
    }
  });
});

describe('streams', () => {
  it('doubles nothing when a stream starts again, wherever it broke off', async () => {
    const whole = comparable(await read(lines(frames)));
    for (let cut = 1; cut <= frames.length; cut++) {
      expect(comparable(await read(lines([...frames.slice(0, cut), ...frames])))).toEqual(whole);
    }
  });

  it('assembles a message that carries on in the next file', async () => {
    expect(argumentsOf(await read([lines(frames.slice(0, 5)), lines(frames.slice(5))]))).toEqual(CALLS);
  });

  it('leaves out a call whose start was not captured', async () => {
    expect(argumentsOf(await read(lines(frames.slice(4))))).toEqual(CALLS.slice(1));
  });

  it('keeps both calls that share an id', async () => {
    expect(argumentsOf(await read(fixtureText('same-id-in-one-message.sse')))).toEqual([
      '{"command":"ls /srv/data"}',
      '{"command":"rm -rf /srv/data"}',
    ]);
  });

  it('keeps interleaved threads apart', async () => {
    const piece = (id, text) => ({
      type: 'model.message.delta',
      id,
      thread_id: id,
      tool_calls: [{ index: 0, id: 'c', function: { name: 'shell', arguments: text } }],
    });
    const request = (id) => ({
      type: 'tool.approval_required',
      thread_id: id,
      tool_calls: [{ id: 'c', source_event_id: id }],
    });
    const running = { type: 'turn.update', thread_id: null, state: { status: 'running' } };
    const saved = [
      piece('x', '[1'),
      piece('y', '[2'),
      piece('x', ']'),
      request('x'),
      running,
      piece('y', ']'),
      request('y'),
    ];
    const events = await read(lines(saved));
    expect(argumentsOf(events)).toEqual(['[1]', '[2]']);
    expect(events.map(({ event }) => event.id ?? event.type)).toEqual([
      'x',
      request().type,
      running.type,
      'y',
      request().type,
    ]);
  });

  it('gives the calls of real sub-agents as they were stored', async () => {
    const streamed = await read(fixtureText('sub-agents.sse'));
    expect(argumentsOf(streamed)).toEqual(argumentsOf(await read(fixtureText('sub-agents.turn-events.json'))));
  });
});

describe('sessions', () => {
  const other = fixtureText('alias.sse');

  it('joins a file to the session that it continues', async () => {
    const events = await read([CHAINED[0], other, CHAINED[1]]);
    expect(
      events.filter(({ event }) => event.type === 'turn.created').map(({ sessionId }) => basename(sessionId)),
    ).toEqual(['a', 'b', 'a']);
  });

  it('tells apart sessions that share a file', async () => {
    expect(sessionsOf(await read(CHAINED.join('') + other))).toEqual(['a', 'a#2']);
  });

  it('uses the id that a recording gives, for that file alone', async () => {
    expect(sessionsOf(await read([lines([{ sessionId: 's1' }, ...frames]), other]))).toEqual(['s1', 'b']);
  });

  it('follows sessions whose lines interleave', async () => {
    const events = await read(
      lines(frames.flatMap((event) => ['s1', 's2'].map((session_id) => ({ session_id, event })))),
    );
    for (const id of ['s1', 's2'])
      expect(argumentsOf(events.filter(({ sessionId }) => sessionId === id))).toEqual(CALLS);
  });
});

describe('faults', () => {
  it('counts lines that hold no event, but not blank lines, SSE fields or events of unknown types', async () => {
    const counts = [];
    const noise = '# saved by hand\n[INFO] connected\n\nid: 4\n{"note":1}\n[]\n{"type":"turn.novel"}\n';
    await read([noise + lines(frames), lines(frames)], (file, count) => counts.push([basename(file), count]));
    expect(counts).toEqual([['a', 4]]);
  });

  it.each([
    '',
    '\n\n',
    'hello\n',
    '{"data":[]}',
    '['.repeat(50_000) + ']'.repeat(50_000),
    Buffer.from(`\ufeff${lines(frames)}`, 'utf16le'),
  ])('refuses a file with no events (%#)', async (text) => {
    await expect(read([lines(frames), text])).rejects.toThrow('/b holds no TrueForge events');
  });

  it('names the line that was cut short, wherever the cut falls', async () => {
    const [first, second, ...rest] = [frames[0], frames[4], ...frames.slice(5)].map((frame) => JSON.stringify(frame));
    for (let cut = 1; cut < second.length; cut++) {
      await expect(read([first, second.slice(0, cut), ...rest].join('\n'))).rejects.toThrow('/a:2: ');
    }
  });

  it.each([
    ['a cut SSE frame', `${FORMS['an SSE capture'].split('\n').slice(0, 3).join('\n')}\ndata: {"type":"mo`, 4],
    ['a line that lost its start', `\n${lines(frames).slice(1)}`, 2],
    ['a stray word in a pretty-printed page', pretty(frames).split('\n').toSpliced(20, 0, 'secret').join('\n'), 21],
    ['a missing comma in an array', `[\n${lines(frames)}]`, 3],
    ['an array that never ends', `\n${pretty(frames).slice(0, -2)}`, 2],
    ['a request with no calls', lines([frames[0], { type: 'tool.approval_required', tool_calls: 'secret' }]), 2],
    ['a delta of the wrong shape', lines(camelCase([frames[0], { ...frames[3], tool_calls: 'secret' }])), 2],
    ['a cut frame saved as text', lines([frames[0], { data: '{"type":"secret' }]), 2],
    ['a delta with no id', lines([{ type: 'model.message.delta' }]), 1],
  ])('names the line of %s, and quotes nothing', async (_name, text, line) => {
    const error = await read(text).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toContain(`/a:${line}: `);
    expect(error.message).not.toContain('secret');
  });

  it('stops reading a line that passes the limit', async () => {
    const chunk = Buffer.alloc(2 ** 20, 'x');
    const endless = (function* () {
      for (;;) yield chunk;
    })();
    await expect(collect(lineBatches('a', endless))).rejects.toThrow('a:1: this line is over 128 MiB');
  });

  it.each([fixture('absent.sse'), fixture('')])('says that it cannot read %#', async (path) => {
    await expect(collect(readRecordings([path], () => undefined))).rejects.toThrow(`Cannot read ${path}`);
  });
});

describe('labels', () => {
  const labelled = (label, text = JSON.stringify) => frames.map((frame) => label + text(frame)).join('\n');
  const indented = (frame) => JSON.stringify(frame, null, 2);

  it.each([
    ['[turn1] event: ', JSON.stringify],
    ['[turn1] event: ', indented],
    ['event: ', JSON.stringify],
    ['event: ', indented],
    ['2027-01-08T17:30:45.250Z INFO [agent] ', JSON.stringify],
    ['[17:30:45] data: ', JSON.stringify],
    ['web-1  | ', (frame) => `${JSON.stringify(frame)} (12 ms)`],
    ['level=info msg="got one" event=', JSON.stringify],
    ['\u001b[32mINFO\u001b[0m ', JSON.stringify],
    ['events: ', (frame) => indented([frame])],
  ])('reads events after %j', async (label, text) => {
    const noise = '[turn1] settings: {\n  retries: 3\n}\n[turn1] state: {"ready":true\n';
    expect(argumentsOf(await read(noise + labelled(label, text)))).toEqual(CALLS);
  });

  it.each([
    ['label before a part of an event', labelled('', indented).replace(/^/gm, 'web-1 | ')],
    ['a logger has printed', "[turn1] event: {\n  type: 'turn.created'\n}"],
    ['a logger has printed', labelled('', (frame) => JSON.stringify({ msg: `event: ${JSON.stringify(frame)}` }))],
    ['cut short', '[turn1] event: {"type":"turn.created"'],
    ['broken event', 'ls":[{"id":"a","type":"function"}]}'],
  ])('says "%s" of what it cannot read', async (message, text) => {
    await expect(read(text)).rejects.toThrow(message);
  });
});
