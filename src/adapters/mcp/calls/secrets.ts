import type { Target } from '../../../core/call.js';
import type { Gatekeeper } from '../../../core/gatekeeper.js';
import type { SecretsCaller } from '../../../core/secrets/caller.js';
import { noteOrigin } from '../../../core/secrets/destinations.js';
import { Masking, type Text } from '../../../core/secrets/masking.js';
import { Restoration } from '../../../core/secrets/restoration.js';
import { restoreCall } from '../../../core/secrets/restore-call.js';
import { inlineText } from '../../../core/secrets/text-files.js';
import { SHORTEST_VALUE } from '../../../core/secrets/value-index.js';
import type { Vault } from '../../../core/secrets/vault.js';
import { isObject } from '../../../policy/call.js';
import { PLACEHOLDER_START } from '../../../scanning/secrets/placeholder.js';
import { parseJson, stringifyJson } from '../../../util/json.js';
import type { Pausable } from '../../../util/slices.js';
import { decodeHeader, encodeHeader, type Headers } from '../protocol/headers.js';
import { type Json, type Message, messageFrom, paramsOf, TOO_DEEP } from '../protocol/messages.js';
import type { McpCall } from './decider.js';

/** Outside `structuredContent`, the fields that are the protocol's own. */
const NOT_FOR_MODEL = /^(?:jsonrpc|id|method|type|mimeType|resultType|requestState|taskId|status|\w+At)$/;

type ToolArguments = Gatekeeper['toolArguments'];

interface Field extends Text {
  readonly holder: Json;
  readonly key: string;
  /** The text is the key itself. */
  readonly isKey: boolean;
  /** Present if the text is that of a file in base64. */
  readonly encode?: (text: string) => string;
}

function collect(holder: Json, isData: boolean, fields: Field[]): Field[] {
  for (const key of Object.keys(holder)) {
    const value = holder[key];
    if (isObject(value) || Array.isArray(value)) {
      collect(value as Json, isData || key === 'structuredContent' || key === 'data', fields);
    } else if (typeof value === 'string' && value.length >= SHORTEST_VALUE) {
      const isFile = key === 'blob' || (key === 'data' && 'mimeType' in holder);
      const file = isFile ? inlineText(holder, key) : undefined;
      const field = { holder, key, isKey: false, isContent: true, text: value };
      if (file) fields.push({ ...field, ...file });
      // A server's own data may only look like a file.
      if (isData || !(isFile || NOT_FOR_MODEL.test(key))) fields.push(field);
    }
    if (isData && key.length >= SHORTEST_VALUE) fields.push({ holder, key, isKey: true, isContent: true, text: key });
  }
  return fields;
}

export interface Masked {
  readonly message: Message;
  /** What a model could read in it. */
  readonly text: string;
}

export interface RestoredCall extends Pick<McpCall, 'tool' | 'input' | 'objection' | 'restored'> {
  readonly message: Message;
  readonly headers: Headers;
}

/** One key's secrets: masked in results, and put back in calls. A client has a session for each server, so all share them. */
export class Secrets {
  readonly #caller: SecretsCaller;

  constructor(
    private readonly vault: Vault,
    owner: string,
  ) {
    this.#caller = { owner, sessionId: '' };
  }

  /** Throws if the result cannot be passed on. */
  *mask(result: Message, from: Target, toolArguments: ToolArguments): Pausable<Masked> {
    if (result.json.error === TOO_DEEP) throw new Error(TOO_DEEP.message);
    const fields = collect(result.json, false, []);
    const masking = new Masking(this.vault, this.#caller);
    const texts = yield* masking.masking(fields);
    const text = texts.join('\n');
    if (masking.secrets.size === 0) return { message: result, text };
    if (masking.refused) throw new Error(`It holds a secret of the kind ${masking.refused}.`);

    noteOrigin([...masking.secrets], from, toolArguments);
    for (const [at, { holder, key, isKey, text: original, encode }] of fields.entries()) {
      const masked = texts[at]!;
      if (masked === original) continue;
      if (isKey) {
        holder[masked] = holder[key];
        delete holder[key];
      } else holder[key] = encode ? encode(masked) : masked;
    }
    yield;
    return { message: messageFrom(result.json), text };
  }

  /** A `tools/call` as the server would get it. */
  restore(message: Message, headers: Headers, server: string, toolArguments: ToolArguments): RestoredCall {
    const params = paramsOf(message);
    const tool = params.name as string;
    const input = params.arguments ?? {};
    if (!message.text.includes(PLACEHOLDER_START)) return { tool, input, message, headers };

    const restoration = new Restoration(this.vault, this.#caller);
    const read = (text: string): Target => ({ server, tool, input: parseJson(text) });
    // The gateway sees no conversation, so it takes any placeholder that it did not make for plain text.
    const call = restoreCall({ text: stringifyJson(input), read, wasGiven: () => true, toolArguments }, restoration);
    if (!call.restored) return { ...call, message, headers };

    const restoredHeaders = { ...headers };
    for (const [name, value] of Object.entries(headers)) {
      if (name.startsWith('mcp-param-')) restoredHeaders[name] = encodeHeader(restoration.restore(decodeHeader(value)));
    }
    const restoredMessage = messageFrom({ ...message.json, params: { ...params, arguments: call.input } });
    return { ...call, message: restoredMessage, headers: restoredHeaders };
  }
}
