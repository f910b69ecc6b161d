import { promisify } from 'node:util';
import { brotliDecompress, inflateRaw, unzip } from 'node:zlib';
import { badRequest, Refused, tooLarge } from './failures.js';

/** Resolves with nothing if the result would be over `maxOutputLength`, and makes no more than that. */
type Inflate = (bytes: Buffer, maxOutputLength: number) => Promise<Buffer | undefined>;

const byZlib =
  (decompress: typeof unzip): Inflate =>
  (bytes, maxOutputLength) =>
    promisify(decompress)(bytes, { maxOutputLength }).catch((error: NodeJS.ErrnoException) =>
      error.code === 'ERR_BUFFER_TOO_LARGE' ? undefined : Promise.reject(error),
    );

const ZSTD_MAGIC = 0xfd2fb528;
const ZSTD_BLOCK_BYTES = 128 * 1024;

/** Whether the blocks of zstd frames (RFC 8878) have room for more than `limit` bytes. Throws if one is cut short. */
function mayExceed(frames: Buffer, limit: number): boolean {
  let room = 0;
  for (let at = 0; at < frames.length && frames.readUInt32LE(at) === ZSTD_MAGIC;) {
    const flags = frames.readUInt8(at + 4);
    const isOneSegment = (flags >> 5) & 1;
    at += 6 - isOneSegment + [0, 1, 2, 4][flags & 3]! + [isOneSegment, 2, 4, 8][flags >> 6]!;
    for (let header = 0; !(header & 1);) {
      header = frames.readUIntLE(at, 3);
      const isOneByteRepeated = (header & 6) === 2;
      at += 3 + (isOneByteRepeated ? 1 : header >> 3);
      if ((room += ZSTD_BLOCK_BYTES) > limit) return true;
    }
    at += flags & 4;
  }
  return false;
}

/** Node 20 has no zstd. This decoder writes into a space of the given size, and gives no bytes for any failure. */
const unzstd: Inflate = async (bytes, limit) => {
  const decoder = new (await import('zstddec')).ZSTDDecoder();
  await decoder.init();
  const plain = decoder.decode(bytes, limit);
  if (plain.length > 0) return Buffer.from(plain.buffer);
  if (mayExceed(bytes, limit)) return undefined;
  throw new Error('Not zstd.');
};

const INFLATERS = new Map<string, Inflate>([
  ['gzip', byZlib(unzip)],
  ['x-gzip', byZlib(unzip)],
  // Some clients leave out the zlib wrapper.
  ['deflate', (bytes, limit) => byZlib(unzip)(bytes, limit).catch(() => byZlib(inflateRaw)(bytes, limit))],
  ['br', byZlib(brotliDecompress)],
  ['zstd', unzstd],
]);

/** A request's body without its `content-encoding`. The limit is on what it comes to. */
export async function inflated(bytes: Buffer, encoding: string, limit: number): Promise<Buffer> {
  const inflate = INFLATERS.get(encoding);
  if (!inflate) {
    const message = 'Send the request uncompressed, or in one of gzip, deflate, br and zstd.';
    throw new Refused({ status: 415, code: 'invalid_request_error', message });
  }
  const plain = await inflate(bytes, limit).catch(() =>
    Promise.reject(badRequest(`The body is not valid ${encoding}, which its content-encoding says it is.`)),
  );
  if (!plain) throw tooLarge(limit);
  return plain;
}
