import { randomUUID } from 'node:crypto';
import { on } from 'node:events';
import { Readable } from 'node:stream';
import { Busboy } from '@fastify/busboy';
import { badRequest, Refused } from '../failures.js';
import { whole } from './bodies.js';
import type { Masker } from './masker.js';

const MAX_PARTS = 1000;
const MAX_FIELDS_BYTES = 32 * 2 ** 20;

type Part = [name: string | undefined, Readable, filename: string | undefined, encoding: string, type: string];

/** As browsers write a name. */
const quoted = (name: string): string => `"${name.replace(/["\r\n]/g, encodeURIComponent).replaceAll('\\', '\\\\')}"`;

/** A multipart form, masked as it streams. It is written anew, so the provider reads no part that the proxy did not. */
export class Form {
  /** Those that have been read so far. */
  readonly fields: Record<string, string> = { __proto__: null as never };
  fileBytes = 0;
  readonly #boundary = randomUUID();
  readonly contentType = `multipart/form-data; boundary=${this.#boundary}`;
  #fieldBytes = 0;

  constructor(private readonly masker: Masker) {}

  async *masked(contentType: string, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    const source = Readable.from(chunks, { objectMode: false });
    try {
      const parser = new Busboy({
        headers: { 'content-type': contentType },
        limits: { parts: MAX_PARTS },
        preservePath: true,
        isPartAFile: () => true,
      });
      let latest: Readable | undefined;
      const fail = (error: Error): void => {
        latest?.destroy(error);
        parser.destroy(error);
      };
      // A part's error is met when the part is read, which may be later.
      parser.on('file', (_name, content) => (latest = content.on('error', () => undefined)));
      parser.on('partsLimit', () => fail(badRequest(`The form has over ${MAX_PARTS} parts.`)));
      source.on('error', fail).pipe(parser.on('error', fail));
      for await (const part of on(parser, 'file', { close: ['finish'] })) yield* this.#part(...(part as Part));
      yield Buffer.from(`--${this.#boundary}--\r\n`);
    } catch (error) {
      throw error instanceof Refused ? error : badRequest('The body is not a whole multipart form.');
    } finally {
      source.destroy();
    }
  }

  async *#part(...[name = '', content, filename, encoding, type]: Part): AsyncGenerator<Buffer> {
    const file = filename === undefined ? '' : `; filename=${quoted(this.masker.text(filename))}`;
    const head = [`--${this.#boundary}`, `Content-Disposition: form-data; name=${quoted(name)}${file}`];
    if (file || type !== 'text/plain') head.push(`Content-Type: ${type.replace(/\s/g, '')}`);
    if (encoding === 'base64') head.push('Content-Transfer-Encoding: base64');
    yield Buffer.from(`${head.join('\r\n')}\r\n\r\n`);

    if (file || !/^text\/|json$/.test(type)) {
      for await (const chunk of this.masker.file(content)) {
        this.fileBytes += chunk.length;
        yield chunk;
      }
    } else {
      const bytes = await whole(content, MAX_FIELDS_BYTES, this.#fieldBytes);
      this.#fieldBytes += bytes.length;
      yield Buffer.from((this.fields[name] = this.masker.text(bytes.toString(), name)));
    }
    yield Buffer.from('\r\n');
  }
}
