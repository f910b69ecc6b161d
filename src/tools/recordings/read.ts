import { createReadStream } from 'node:fs';
import { UserError } from '../../util/errors.js';
import { Assembler, type RecordedEvent } from './assemble.js';
import { lineBatches } from './lines.js';
import { OldestFirst } from './order.js';
import { Sessions } from './sessions.js';
import { type Item, unwrap } from './unwrap.js';
import { ValueReader } from './values.js';

/** An event as `console.log` or Python prints it, or as JSON inside a logger's string. */
const PRINTED_EVENT = /\btype[\\"']*\s*[:=]\s*[\\"']+(?:turn|model|tool|thread|user)\./;

type OnSkipped = (file: string, count: number) => void;

/** One file's events, a lazy batch for each chunk read: a broken line then stops nothing that came before it. */
async function* readFile(path: string, order: OldestFirst, onSkipped: OnSkipped): AsyncGenerator<Iterable<Item>> {
  const file = path === '-' ? 'stdin' : path;
  const values = new ValueReader(file);
  let sessionId: string | undefined;
  let events = 0;
  let skipped = 0;
  let hasPrintedEvent = false;

  function* itemsIn(lines: string[]): Generator<Item> {
    for (const line of lines) {
      hasPrintedEvent ||= events === 0 && PRINTED_EVENT.test(line);
      for (const { value, place, size } of values.push(line)) {
        const found = unwrap(value, place, sessionId);
        sessionId = found.sessionId;
        events += found.items.length;
        if (found.items.length === 0) skipped++;
        else if (found.listed) yield* order.page(found.items);
        else for (const item of found.items) yield* order.single(item, size);
      }
    }
  }

  for await (const lines of lineBatches(file, path === '-' ? process.stdin : createReadStream(path))) {
    yield itemsIn(lines);
  }
  values.end();
  if (events === 0 && hasPrintedEvent) {
    throw new UserError(
      `${file} holds events that a logger has printed in a form of its own, or inside a message. Save each with JSON.stringify. A label may stand before it.`,
    );
  }
  if (events === 0) {
    throw new UserError(
      `${file} holds no TrueForge events. A recording is an SSE capture, a page of events, JSON lines or a JSON array, in UTF-8.`,
    );
  }
  yield order.endOfSingles();
  if (skipped > 0) onSkipped(file, skipped);
}

/**
 * The events of saved TrueForge traffic, oldest first, each once, with streamed messages made whole. `-` is stdin.
 * `onSkipped` hears of each file that had lines with no event in them. Anything broken is a UserError.
 */
export async function* readRecordings(files: readonly string[], onSkipped: OnSkipped): AsyncGenerator<RecordedEvent> {
  const order = new OldestFirst();
  const sessions = new Sessions();
  const assembler = new Assembler();

  function* assembled(items: Iterable<Item>): Generator<RecordedEvent> {
    for (const item of items) yield* assembler.push(item, sessions.turnOf(item));
  }

  for (const file of files) for await (const items of readFile(file, order, onSkipped)) yield* assembled(items);
  yield* assembled(order.end());
  yield* assembler.end();
}
