import { messageOf, UserError } from '../../util/errors.js';
import { faultAt, MAX_CHARACTERS, MAX_SIZE } from './place.js';

/**
 * The lines of UTF-8 text, a batch for each chunk read. `node:readline` would do, but it has no limit on a line's
 * length, and some versions break lines at U+2028, which JSON allows inside a string.
 */
export async function* lineBatches(file: string, bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  let count = 0;
  let unfinished = '';
  let afterReturn = false;
  try {
    for await (const chunk of bytes) {
      const text = decoder.decode(chunk, { stream: true });
      const lines = text.slice(afterReturn && text.startsWith('\n') ? 1 : 0).split(/\r\n?|\n/);
      afterReturn = text.endsWith('\r');
      lines[0] = unfinished + lines[0];
      if (lines[0].length > MAX_CHARACTERS) {
        throw faultAt({ file, line: count + 1 }, `this line is over ${MAX_SIZE}. Save one event a line.`);
      }
      unfinished = lines.pop() ?? '';
      count += lines.length;
      yield lines;
    }
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}. Name a recording's file, or - for standard input.`);
  }
  yield [unfinished + decoder.decode()];
}
