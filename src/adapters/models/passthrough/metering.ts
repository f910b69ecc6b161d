import type { Size } from '../../../insights/spend/meter.js';
import { bytesAsText } from '../../../insights/spend/size.js';
import type { Trace } from '../../../journal/proxy-events.js';
import { countOf, type Json, objectOf, parseObject, textOf } from '../json.js';

/** A large picture of high quality. */
const TOKENS_AN_IMAGE = 6240;
/** A picture that is given to edit, as text. */
const BYTES_AN_IMAGE = 6000;
const TOKENS_A_SPOKEN_LETTER = 1.5;
/** 128 kbit/s. */
const BYTES_A_SECOND = 16_000;

/** What to reserve for a request with these fields, and with files of `fileBytes` in all. */
export function sizeOf(api: Trace['api'], fields: Json, fileBytes: number): Size {
  const inputBytes = bytesAsText(Buffer.from(JSON.stringify(fields)));
  switch (api) {
    case 'images': {
      const images = countOf(fields.n ?? objectOf(fields.parameters).sampleCount);
      return {
        inputBytes: inputBytes + Math.min(fileBytes, BYTES_AN_IMAGE),
        maxOutputTokens: images * TOKENS_AN_IMAGE,
      };
    }
    case 'speech':
      return { inputBytes, maxOutputTokens: (textOf(fields.input)?.length ?? 0) * TOKENS_A_SPOKEN_LETTER };
    case 'transcription':
      return { inputBytes, seconds: fileBytes / BYTES_A_SECOND };
    default:
      return { inputBytes };
  }
}

const MARK = '"usage":';
const MAX_USAGE_BYTES = 2048;

/** Picks the last `usage` out of JSON or a stream of it, and keeps nothing else, as pictures make an answer large. */
export class UsageReader {
  #recent: Buffer = Buffer.alloc(0);
  #usage = '';

  async *through(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      const bytes = Buffer.concat([this.#recent, chunk]);
      const at = bytes.lastIndexOf(MARK);
      if (at >= 0) this.#usage = bytes.toString('utf8', at + MARK.length, at + MAX_USAGE_BYTES);
      this.#recent = bytes.subarray(-MAX_USAGE_BYTES);
      yield chunk;
    }
  }

  get usage(): Json | undefined {
    const ends = [...this.#usage.matchAll(/}/g)];
    return ends.map(({ index }) => parseObject(this.#usage.slice(0, index + 1))).find(Boolean);
  }
}
