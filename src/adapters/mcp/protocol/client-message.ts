import { isUtf8 } from 'node:buffer';
import { isObject } from '../../../policy/call.js';
import { ExactNumber, isDeeperThan, parseJson, repeatsAName } from '../../../util/json.js';
import { ERROR, errorResponse, type Json, MAX_DEPTH, type Message } from './messages.js';

/** A client's message that the gateway will not pass on. */
export class BadMessage extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly id?: unknown,
    readonly status = 400,
  ) {
    super(message);
  }

  get response(): Message {
    return errorResponse(this.id, this.code, this.message);
  }
}

export const tooLarge = (maxBytes: number, id: unknown = null): BadMessage =>
  new BadMessage(
    ERROR.invalidRequest,
    `The message is over ${maxBytes} bytes, the limit that BRIDGE_MCP_MAX_BYTES sets.`,
    id,
    413,
  );

const ENVELOPE = ['jsonrpc', 'id', 'method', 'params'];
const CALL = ['name', 'arguments'];

/** Upper case first, as that turns the long s into an S. */
const folded = (name: string): string => name.toUpperCase().toLowerCase();

/** Go's parser reads `Method` as `method`, so its server would run what was never judged. */
const lookalikeIn = (fields: Json, names: readonly string[]): string | undefined =>
  Object.keys(fields).find((key) => !names.includes(key) && names.includes(folded(key)));

const isId = (id: unknown): boolean => typeof id === 'string' || typeof id === 'number' || id instanceof ExactNumber;

function faultIn(json: Json): string | undefined {
  const { jsonrpc, id, method, params } = json;
  const lookalike = lookalikeIn(json, ENVELOPE);
  if (lookalike) return `The field "${lookalike}" must be written in lower case.`;
  if (jsonrpc !== '2.0') return 'The field "jsonrpc" must be "2.0".';
  if (method === undefined) {
    return 'result' in json === 'error' in json ? 'It needs a "method", a "result" or an "error".' : undefined;
  }
  if (typeof method !== 'string') return 'The field "method" must be text.';
  if (id !== undefined && !isId(id)) return 'The field "id" must be text or a number.';
  if (params !== undefined && !isObject(params)) return 'The field "params" must be an object.';
  if (method !== 'tools/call') {
    return folded(method.trim()) === 'tools/call' ? 'The method must be written as "tools/call".' : undefined;
  }
  return id === undefined ? 'A tools/call needs an "id".' : undefined;
}

function faultInCall(params: Json): string | undefined {
  const lookalike = lookalikeIn(params, CALL);
  if (lookalike) return `The field "params.${lookalike}" must be written in lower case.`;
  return typeof params.name === 'string' && params.name ? undefined : 'The field "params.name" must name a tool.';
}

/** Throws unless every server would read the message as the gateway does. */
export function readClientMessage(bytes: Buffer): Message {
  if (!isUtf8(bytes)) throw new BadMessage(ERROR.parse, 'The message is not valid UTF-8.');
  const text = bytes.toString().replace(/^\uFEFF/, '');
  const json = parseJson(text);
  if (json === undefined) throw new BadMessage(ERROR.parse, 'The message is not valid JSON.');
  if (Array.isArray(json)) {
    throw new BadMessage(ERROR.invalidRequest, 'Batches are not accepted. Send each message by itself.');
  }
  if (!isObject(json)) throw new BadMessage(ERROR.invalidRequest, 'The message must be a JSON object.');

  const id = isId(json.id) ? json.id : null;
  if (isDeeperThan(MAX_DEPTH, json)) {
    throw new BadMessage(ERROR.invalidRequest, `The message nests over ${MAX_DEPTH} levels.`, id);
  }
  const fault = repeatsAName(text) ? 'One of its objects has the same key twice.' : faultIn(json);
  if (fault) throw new BadMessage(ERROR.invalidRequest, `The message is not valid JSON-RPC. ${fault}`, id);
  const callFault = json.method === 'tools/call' && faultInCall((json.params ?? {}) as Json);
  if (callFault) throw new BadMessage(ERROR.invalidParams, callFault, id);
  return { text, json };
}
