import type { IncomingMessage } from 'node:http';
import { stringifyJson } from '../../../util/json.js';
import { badRequest, unreadableAnswer } from '../failures.js';
import type { Headers } from '../headers.js';
import { objectOf, parseObject } from '../json.js';
import { wholeIfSmall } from './bodies.js';
import { type Masker, unmaskable } from './masker.js';
import type { ProviderAnswer, Outgoing, Transfer } from './transfer.js';
import type { Ticket } from './upload-tickets.js';

// Gemini's upload: a first request declares the file and is given a URL, and later ones send the file there.

const URL_HEADER = 'x-goog-upload-url';
const SIZE_HEADER = 'x-goog-upload-header-content-length';
const NAME_HEADER = 'x-goog-upload-file-name';
const START_HEADERS = ['x-goog-upload-protocol', 'x-goog-upload-command', 'x-goog-upload-header-content-type'];
const MAX_START_BYTES = 4096;
/** Up to this size, a file that comes in one request can be masked. */
const MASKABLE_BYTES = 32 * 2 ** 20;

/** Only the query is kept: the file goes where its start went, whatever host the answer names. */
function queryOfUpload({ headers }: ProviderAnswer): string {
  const url = String(headers[URL_HEADER]);
  if (!URL.canParse(url)) throw unreadableAnswer('it has no upload URL');
  return new URL(url).search.slice(1);
}

export function requireStart({ headers, url }: IncomingMessage): void {
  if (headers['x-goog-upload-command'] === 'start' && !/[?&]upload_?id=/i.test(url ?? '')) return;
  throw badRequest('Start a resumable upload, and send the file to the URL that the proxy answers with.');
}

export const maskedName = ({ headers }: IncomingMessage, masker: Masker): Headers =>
  headers[NAME_HEADER] ? { [NAME_HEADER]: masker.text(String(headers[NAME_HEADER])) } : {};

export function ticketFor({ headers }: IncomingMessage, body: Buffer, answer: ProviderAnswer): Ticket {
  const start = {
    headers: Object.fromEntries(START_HEADERS.map((name) => [name, headers[name]])),
    body: body.toString(),
  };
  return { query: queryOfUpload(answer), start: body.length <= MAX_START_BYTES ? start : undefined };
}

/** The headers that send the client back to the proxy, at the address by which it came. */
export function headersWith(sealed: string, { headers, url = '' }: IncomingMessage): Headers {
  const scheme = /^https/i.test(String(headers['x-forwarded-proto'])) ? 'https' : 'http';
  const back = `${scheme}://${headers.host}${url.split('?')[0]}?upload_id=${sealed}&upload_protocol=resumable`;
  return { [URL_HEADER]: back, 'x-goog-upload-control-url': back };
}

/** Masking changes the declared size, so the upload is started again with the new one. */
async function restart(transfer: Transfer, start: NonNullable<Ticket['start']>, size: number): Promise<string> {
  const fields = parseObject(start.body) ?? {};
  const file = fields.file ? { ...objectOf(fields.file), sizeBytes: String(size), size_bytes: undefined } : undefined;
  const headers = { ...start.headers, 'content-type': 'application/json', [SIZE_HEADER]: String(size) };
  const answer = await transfer.send({
    headers: { ...headers, 'x-goog-upload-offset': undefined },
    body: Buffer.from(stringifyJson({ ...fields, file })),
  });
  await answer.body.dump();
  return queryOfUpload(answer);
}

/** One of the requests that carry the file. */
export async function partOf(transfer: Transfer, ticket: Ticket, masker: Masker): Promise<Outgoing> {
  const { request, client } = transfer.admitted;
  const { 'content-length': length, 'content-encoding': encoding } = request.headers;
  const { query, start } = ticket;
  const headers = maskedName(request, masker);
  const body = await wholeIfSmall(masker.file(client.chunks()), MASKABLE_BYTES);
  if (!Buffer.isBuffer(body)) {
    if (masker.hasChangedFile) throw unmaskable();
    const sized = { ...headers, 'content-length': encoding ? undefined : length };
    return { query, headers: sized, body: masker.unchanged(body) };
  }
  if (!masker.hasChangedFile) return { query, headers, body };

  const { 'x-goog-upload-offset': offset = '0', 'x-goog-upload-command': command = '' } = request.headers;
  if (!start || offset !== '0' || !command.includes('finalize')) throw unmaskable();
  return { query: await restart(transfer, start, body.length), headers, body };
}
