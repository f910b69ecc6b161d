import type { Readable } from 'node:stream';
import type { LongLine } from './long-line.js';

const NEWLINE = 10;
const CARRIAGE_RETURN = 13;
const END_BYTES = 256;

type OnLine = (line: Buffer | LongLine) => void;

export interface LineSplitter {
  readonly feed: (chunk: Buffer) => void;
  /** Ends the last line. */
  readonly flush: () => void;
}

/** Gives each line that is not empty, and only the two ends of one that is over `maxBytes`. */
export function lineSplitter(maxBytes: number, onLine: OnLine): LineSplitter {
  let parts: Buffer[] = [];
  let size = 0;
  let head: string | undefined;
  const add = (part: Buffer): void => {
    parts.push(part);
    if ((size += part.length) <= maxBytes) return;
    const kept = Buffer.concat(parts);
    head ??= kept.toString('utf8', 0, END_BYTES);
    parts = [Buffer.from(kept.subarray(-END_BYTES))];
  };
  const flush = (): void => {
    const kept = parts.length === 1 ? parts[0]! : Buffer.concat(parts);
    const line = head === undefined ? kept : { head, tail: kept.toString() };
    head = undefined;
    parts = [];
    size = 0;
    if (kept.length > Number(kept[0] === CARRIAGE_RETURN)) onLine(line);
  };
  const feed = (chunk: Buffer): void => {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      add(chunk.subarray(start, end));
      flush();
    }
    if (start < chunk.length) add(chunk.subarray(start));
  };
  return { feed, flush };
}

export function readLines(stream: Readable, maxBytes: number, onLine: OnLine): void {
  const { feed, flush } = lineSplitter(maxBytes, onLine);
  stream.on('data', feed).on('end', flush);
}
