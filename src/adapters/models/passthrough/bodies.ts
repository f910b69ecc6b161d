import { tooLarge } from '../failures.js';

export type Body = Buffer | AsyncIterable<Buffer>;

/** All of a body in memory. `used` is how much of the limit is already taken. */
export async function whole(chunks: AsyncIterable<Buffer>, limit: number, used = 0): Promise<Buffer> {
  const read: Buffer[] = [];
  for await (const chunk of chunks) {
    if ((used += chunk.length) > limit) throw tooLarge(limit);
    read.push(chunk);
  }
  return Buffer.concat(read);
}

/** All of a body if it ends within `limit`, so that it is checked before any is sent. Otherwise it streams on. */
export async function wholeIfSmall(chunks: AsyncGenerator<Buffer>, limit: number): Promise<Body> {
  const read: Buffer[] = [];
  for (let size = 0; size <= limit; size += read.at(-1)!.length) {
    const next = await chunks.next();
    if (next.done) return Buffer.concat(read);
    read.push(next.value);
  }
  return (async function* () {
    yield* read.splice(0);
    yield* chunks;
  })();
}
