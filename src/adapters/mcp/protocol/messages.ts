import { isObject } from '../../../policy/call.js';
import { isDeeperThan, parseJson, stringifyJson } from '../../../util/json.js';

export type Json = Record<string, unknown>;

/** One JSON-RPC message. Its `text` is what is sent on, so a message that nobody changed keeps its bytes. */
export interface Message {
  readonly text: string;
  readonly json: Json;
}

export const META = 'io.modelcontextprotocol/';

export const ERROR = {
  parse: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internal: -32603,
  transport: -32000,
  headerMismatch: -32020,
} as const;

export const MAX_DEPTH = 200;

/** The error that takes the place of a server's response that nests too deeply to be handled. */
export const TOO_DEEP = Object.freeze({
  code: ERROR.internal,
  message: `The response nests over ${MAX_DEPTH} levels.`,
});

const NOTHING: Json = Object.freeze({});

export const objectOf = (value: unknown): Json => (isObject(value) ? value : NOTHING);

export const messageFrom = (json: Json): Message => ({ json, text: stringifyJson(json) });

export const paramsOf = ({ json }: Message): Json => objectOf(json.params);

export const metaOf = (message: Message): Json => objectOf(paramsOf(message)._meta);

export const isRequest = ({ json }: Message): boolean => json.method !== undefined && json.id !== undefined;

export const isResponse = ({ json }: Message): boolean => json.method === undefined;

/** From 2026-07-28 on there are no sessions, and each request states its revision. */
export const revisionOf = (message: Message): unknown => metaOf(message)[`${META}protocolVersion`];

export const isStateless = (message: Message): boolean => revisionOf(message) !== undefined;

/** Clients take the id "1" for the id 1. */
export const idKey = (id: unknown): string => String(id);

export const errorResponse = (id: unknown, code: number, message: string): Message =>
  messageFrom({ jsonrpc: '2.0', id: id ?? null, error: { code, message } });

/**
 * A failure that the model can read, and that no client answers by repeating the call. It has no `structuredContent`,
 * which clients would check against the tool's schema.
 */
export const toolError = (call: Message, text: string): Message =>
  messageFrom({
    jsonrpc: '2.0',
    id: call.json.id,
    result: { content: [{ type: 'text', text }], isError: true, ...(isStateless(call) && { resultType: 'complete' }) },
  });

const isMessage = (value: unknown): value is Json => isObject(value) && value.jsonrpc === '2.0';

function readable(json: Json, text?: string): Message[] {
  if (!isDeeperThan(MAX_DEPTH, json)) return [text === undefined ? messageFrom(json) : { text, json }];
  const isAnswer = json.method === undefined && !isDeeperThan(1, json.id);
  return isAnswer ? [messageFrom({ jsonrpc: '2.0', id: json.id, error: TOO_DEEP })] : [];
}

/** The messages in a server's text. There are none if it is not JSON-RPC. */
export function serverMessages(text: string): Message[] {
  const json = parseJson(text);
  if (Array.isArray(json)) return json.filter(isMessage).flatMap((each) => readable(each));
  return isMessage(json) ? readable(json, text) : [];
}
