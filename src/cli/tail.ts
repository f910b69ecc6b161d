import { Command, Option } from 'commander';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { defer, lastValueFrom, tap } from 'rxjs';
import { retryWithBackoff } from '../../operators/retry-with-backoff.js';
import { messageOf, UserError } from '../util/errors.js';
import type { Exchange } from '../util/http/client.js';
import type { JournalEvent } from '../journal/events.js';
import { HEARTBEAT_MS, START_HEADER } from '../service/api/replies.js';
import type { EventFilter } from '../service/api/verdicts/filter.js';
import { Refused, requestApi } from './access/api-client.js';
import { note, printJson, printLine } from './terminal/output.js';
import { verdictLine } from './terminal/verdict-line.js';
import { parseJsonOrThrow } from '../util/json.js';

const BACKOFF = { baseMs: 100, capMs: 2000 };
const MAX_FRAME_LENGTH = 64 * 2 ** 20;

/** The events of a stream, read no faster than they are taken. Silence for several heartbeats ends it. */
async function* eventsIn(stream: Exchange): AsyncGenerator<EventSourceMessage> {
  const events: EventSourceMessage[] = [];
  const parser = createParser({ maxBufferSize: MAX_FRAME_LENGTH, onEvent: (event) => events.push(event) });
  const silence = setTimeout(() => stream.destroy(new Error('It fell silent.')), 3 * HEARTBEAT_MS);
  try {
    for await (const text of stream.setEncoding('utf8')) {
      silence.refresh();
      parser.feed(text as string);
      yield* events.splice(0);
    }
  } finally {
    clearTimeout(silence);
  }
}

function startOf(stream: Exchange): string {
  const start = stream.response?.headers[START_HEADER];
  if (typeof start === 'string') return start;
  stream.destroy();
  throw new UserError('That address is not a running trueforge-bridge. Check BRIDGE_URL.');
}

async function tail({
  json,
  ...query
}: Omit<EventFilter, 'events'> & { events?: string; json?: boolean }): Promise<void> {
  let lastId: string | undefined;
  let connected = false;

  /** Emits once it is connected, and always ends in an error. */
  async function* follow(): AsyncGenerator<void> {
    const headers = lastId === undefined ? undefined : { 'last-event-id': lastId };
    const stream = await requestApi('/verdicts', { query, headers }, (exchange) => exchange);
    if (lastId !== undefined) note('Reconnected. No verdict was missed.');
    else if (!json) note('Following verdicts. Ctrl-C stops.');
    lastId = startOf(stream);
    connected = true;
    yield;
    for await (const { id, data } of eventsIn(stream)) {
      const event = parseJsonOrThrow(data) as JournalEvent;
      await (json || event.event !== 'verdict' ? printJson(event) : printLine(verdictLine(event)));
      lastId = id;
    }
    throw new Error('The bridge closed it.');
  }

  const error = (cause: unknown): void => {
    if (connected) note(`The stream broke off. ${messageOf(cause)} Reconnecting…`);
    connected = false;
  };
  // A first try that fails is more likely a mistake than an outage.
  const when = (cause: unknown): boolean =>
    lastId !== undefined && !(cause instanceof Refused && cause.status < 500 && cause.status !== 429);
  await lastValueFrom(defer(follow).pipe(tap({ error }), retryWithBackoff({ ...BACKOFF, when })));
}

export const command = new Command('tail')
  .description('Follow verdicts as they are made, and miss none if the bridge restarts')
  .option('--session <id>', 'only this session')
  .option('--agent <name>', 'only this agent')
  .option('--tool <name>', 'only this tool: shell, or mcp__ops__shell for one server')
  .addOption(new Option('--decision <decision>', 'only this decision').choices(['allow', 'deny', 'hold']))
  .addOption(
    new Option('--events <kinds>', 'print these kinds of event as JSON, such as alert,halt, or all').implies({
      json: true,
    }),
  )
  .option('--json', 'print one JSON object per line')
  .action(tail);
