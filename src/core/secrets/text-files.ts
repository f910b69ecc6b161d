import { isUtf8 } from 'node:buffer';

type Json = Record<string, unknown>;

const SNIFFED_BYTES = 8192;
const UTF16_BOM = Buffer.from([0xff, 0xfe]);
const DATA_URL = /^data:[^,]{0,100};base64,/;
const BASE64 = /^[\w+/\r\n-]+=*\s*$/;

const isControl = (byte: number): boolean => byte < 0x09 || (byte > 0x0d && byte < 0x1a);

/** As Windows saves it. */
export const isUtf16 = (start: Buffer): boolean => UTF16_BOM.equals(start.subarray(0, 2));

/** By its bytes, since a declared type is often wrong. A PDF can be all ASCII, and breaks if any of it moves. */
export function isText(start: Buffer): boolean {
  const sniffed = start.subarray(0, SNIFFED_BYTES);
  if (isUtf16(sniffed)) return true;
  if (sniffed.includes(0) || sniffed.subarray(0, 1024).includes('%PDF-')) return false;
  // A terminal's log has bells and backspaces. The last character may be cut in two.
  return !sniffed.some(isControl) || !sniffed.toString().slice(0, -1).includes('\ufffd');
}

export interface Decoded {
  readonly text: string;
  /** The file with other text in its place. */
  readonly encode: (text: string) => Buffer;
}

/** Latin-1 gives back every byte, whatever the real encoding is. */
export function decode(bytes: Buffer, isWide = isUtf16(bytes)): Decoded {
  const encoding = isWide ? 'utf16le' : isUtf8(bytes) ? 'utf8' : 'latin1';
  const oddByte = bytes.subarray(bytes.length - (isWide ? bytes.length % 2 : 0));
  return { text: bytes.toString(encoding), encode: (text) => Buffer.concat([Buffer.from(text, encoding), oddByte]) };
}

const holdsBase64 = ({ type, mimeType, mime_type, uri }: Json, key: string): boolean =>
  key === 'file_data' ||
  (key === 'blob' && uri !== undefined) ||
  (key === 'data' && Boolean(mimeType ?? mime_type ?? type === 'base64'));

/** The text of a file that a message carries in base64, if the field holds one. */
export function inlineText(holder: Json, key: string): { text: string; encode: (text: string) => string } | undefined {
  if (!holdsBase64(holder, key)) return undefined;
  const value = holder[key] as string;
  const prefix = DATA_URL.exec(value)?.[0] ?? '';
  const base64 = value.slice(prefix.length);
  const start = base64.slice(0, 2 * SNIFFED_BYTES);
  if (!BASE64.test(start) || !isText(Buffer.from(start, 'base64'))) return undefined;
  const { text, encode } = decode(Buffer.from(base64, 'base64'));
  return { text, encode: (masked) => prefix + encode(masked).toString('base64') };
}
