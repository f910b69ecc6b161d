import type { IncomingHttpHeaders } from 'node:http';
import { BadMessage } from './client-message.js';
import { ERROR, isRequest, type Message, paramsOf, revisionOf } from './messages.js';

export type Headers = Record<string, string>;

export const SESSION_HEADER = 'mcp-session-id';
export const VERSION_HEADER = 'mcp-protocol-version';

const FORWARDED = /^(?:accept|last-event-id|trace(?:parent|state)|mcp-(?:protocol-version|method|name|param-.+))$/;
const ENCODED = /^=\?base64\?(.*)\?=$/;

/** The parameter that `Mcp-Name` repeats, for each method that has one. */
const NAMED_BY = new Map<unknown, string>([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
]);

/** The only headers of a client's that reach a server. So none of its credentials do. */
export function forwardedHeaders(headers: IncomingHttpHeaders): Headers {
  const kept: Headers = {};
  for (const name in headers) if (FORWARDED.test(name)) kept[name] = String(headers[name]);
  return kept;
}

export function decodeHeader(value: string): string {
  const encoded = ENCODED.exec(value)?.[1];
  return encoded === undefined ? value : Buffer.from(encoded, 'base64').toString();
}

export const encodeHeader = (value: string): string =>
  /^(?! |=\?)[\x20-\x7e]*(?<! )$/.test(value) ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`;

/** Throws if a header says other than the body, which is what gets judged. A stateless request must have each of them. */
export function checkHeaders(headers: Headers, message: Message): void {
  const { id, method } = message.json;
  const revision = revisionOf(message);
  const check = (name: string, expected: unknown): void => {
    const given = headers[name];
    if (typeof expected !== 'string') return;
    if (given === undefined ? revision === undefined || !isRequest(message) : decodeHeader(given) === expected) return;
    const fault = given === undefined ? 'is missing' : 'does not match the body';
    throw new BadMessage(ERROR.headerMismatch, `The header ${name} ${fault}.`, id);
  };
  check(VERSION_HEADER, revision);
  check('mcp-method', method);
  const parameter = NAMED_BY.get(method);
  if (parameter) check('mcp-name', paramsOf(message)[parameter]);
}
