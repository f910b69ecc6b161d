import type { Readable } from 'node:stream';

const NEWLINE = 10;
const CARRIAGE_RETURN = 13;

type OnLine = (line: Buffer | undefined) => void;

export interface LineSplitter {
  readonly feed: (chunk: Buffer) => void;
  /** Ends the last line. */
  readonly flush: () => void;
}

/** Gives each line that is not empty, and `undefined` for one that is over `maxBytes`, which is never kept whole. */
export function lineSplitter(maxBytes: number, onLine: OnLine): LineSplitter {
  let parts: Buffer[] = [];
  let size = 0;
  const add = (part: Buffer): void => {
    if ((size += part.length) <= maxBytes) parts.push(part);
  };
  const flush = (): void => {
    const line = size > maxBytes ? undefined : parts.length === 1 ? parts[0]! : Buffer.concat(parts);
    parts = [];
    size = 0;
    if (!line || line.length > Number(line[0] === CARRIAGE_RETURN)) onLine(line);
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
