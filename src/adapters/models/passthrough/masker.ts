import { runAtOnce } from '../../../util/slices.js';
import { Refused } from '../failures.js';
import type { Json } from '../json.js';
import type { RequestSecrets } from '../secrets/request-secrets.js';
import { decode, isText, isUtf16 } from '../../../core/secrets/text-files.js';
import type { Tracing } from '../tracing.js';

/** How much of a file is scanned at a time. */
const PIECE_BYTES = 256 * 1024;
/** Longer than any secret. A piece ends within this distance of its greatest size. */
const MARGIN_BYTES = 32 * 1024;

/** Where a piece can end without parting a secret: before an open private key, or else after a line or a value. */
function endOfPiece(bytes: Buffer, isWide: boolean): number {
  const from = PIECE_BYTES - MARGIN_BYTES;
  const margin = bytes.toString(isWide ? 'utf16le' : 'latin1', from, PIECE_BYTES);
  const marks = ['\n', '",', ',', ' '];
  const end = marks.map((mark) => margin.lastIndexOf(mark) + 1).find((after) => after > 0) ?? margin.length;
  const before = margin.slice(0, end);
  const key = before.lastIndexOf('-----BEGIN');
  return from + (key > before.lastIndexOf('-----END') ? key : end) * (isWide ? 2 : 1);
}

export const unmaskable = (): Refused =>
  new Refused({
    status: 400,
    code: 'dlp_policy_violation',
    message:
      'The file holds a secret, and masking it would change the size that its upload declared. ' +
      'Take the secret out, or send the file in one piece.',
  });

/** Masks the text of one request, wherever in it that is. */
export class Masker {
  hasChangedFile = false;

  constructor(
    private readonly secrets: RequestSecrets,
    private readonly tracing: Tracing,
  ) {}

  /** Masks in place, and says whether there was anything to mask. */
  json(fields: Json): boolean {
    const isChanged = runAtOnce(this.secrets.mask(fields));
    if (isChanged) this.tracing.did('HIJACK');
    return isChanged;
  }

  /** `name` is that of the text's field. A file is read as a prompt is. */
  text(text: string, name = 'prompt'): string {
    const fields = { [name]: text };
    this.json(fields);
    return fields[name]!;
  }

  /** A text file is masked a piece at a time. Any other passes as it is. */
  async *file(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let waiting: Buffer[] = [];
    let size = 0;
    let isScanned: boolean | undefined;
    let isWide: boolean | undefined;
    for await (const chunk of chunks) {
      if (isScanned === false) {
        yield chunk;
        continue;
      }
      waiting.push(chunk);
      if ((size += chunk.length) < PIECE_BYTES) continue;
      let bytes = Buffer.concat(waiting);
      isScanned ??= isText(bytes);
      isWide ??= isUtf16(bytes);
      while (bytes.length >= PIECE_BYTES) {
        const end = isScanned ? endOfPiece(bytes, isWide) : bytes.length;
        yield isScanned ? this.#piece(bytes.subarray(0, end), isWide) : bytes;
        bytes = bytes.subarray(end);
      }
      [waiting, size] = [[bytes], bytes.length];
    }
    const rest = Buffer.concat(waiting);
    if (rest.length > 0) yield (isScanned ?? isText(rest)) ? this.#piece(rest, isWide) : rest;
  }

  /** For a file that must keep its size. Throws before any byte of a secret is given out. */
  async *unchanged(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      if (this.hasChangedFile) throw unmaskable();
      yield chunk;
    }
  }

  #piece(bytes: Buffer, isWide?: boolean): Buffer {
    const { text, encode } = decode(bytes, isWide);
    const masked = this.text(text);
    if (masked === text) return bytes;
    this.hasChangedFile = true;
    return encode(masked);
  }
}
