import type { Masking, Text } from '../../../core/secrets/masking.js';
import { SHORTEST_VALUE, TooManyLookalikes } from '../../../core/secrets/value-index.js';
import { isObject } from '../../../policy/call.js';
import { stringifyJson } from '../../../util/json.js';
import type { Pausable } from '../../../util/slices.js';
import { badRequest } from '../failures.js';
import { type Json, parseObject } from '../json.js';
import { inlineText } from '../../../core/secrets/text-files.js';
import { holdsToolData, isFile, isForProvider } from './unmasked.js';

const MAX_DEPTH = 200;

/** The fields of a request that hold what is said. The others are tools and settings. */
const CONTENT =
  /^(?:messages|input|contents?|system(?:_i|I)?(?:nstruction)?|instructions|prompt|prediction|requests|items|query|instances)$/;
/** Within those, the fields that the provider reads, and not the model. */
const STRUCTURE =
  /^(?:type|role|name|namespace|status|detail|phase|format|ttl|id|\w+_id|\w+(?:_t|T)ype|\w+_(?:name|label))$/;

/** What a node is part of. Within a tool's `data`, a key means nothing to the provider. */
type Part = 'settings' | 'content' | 'data';

interface Field extends Text {
  readonly holder: Json;
  readonly key: string;
  /** The text is the key itself. */
  readonly isKey: boolean;
  readonly depth: number;
  /** Present if the field has the text in base64. */
  readonly encode?: (text: string) => string;
}

/** Adds every text below `node` that a model would read. `name` is the node's own key. */
function collect(node: object, name: string, depth: number, part: Part, fields: Field[]): Field[] {
  if (depth > MAX_DEPTH) throw badRequest(`The request nests more than ${MAX_DEPTH} levels deep.`);
  const holder = node as Json;
  const isList = Array.isArray(node);
  for (const key of (isList ? node.keys() : Object.keys(node)) as Iterable<string>) {
    const value = holder[key];
    const own = depth === 0 && CONTENT.test(key) ? 'content' : part;
    if (isObject(value) || Array.isArray(value)) {
      collect(value, isList ? name : key, depth + 1, holdsToolData(holder, name, key) ? 'data' : own, fields);
    } else if (typeof value === 'string' && value.length >= SHORTEST_VALUE) {
      if (part !== 'data' && isForProvider(holder, name, key)) continue;
      const isContent = own === 'data' || (own === 'content' && !STRUCTURE.test(key));
      const file = part === 'data' ? undefined : inlineText(holder, key);
      if (file) fields.push({ holder, key, isKey: false, depth, isContent, ...file });
      else if (!isFile(key, value)) fields.push({ holder, key, isKey: false, depth, isContent, text: value });
    }
    if (part === 'data' && key.length >= SHORTEST_VALUE) {
      fields.push({ holder, key, isKey: true, depth, isContent: true, text: key });
    }
  }
  return fields;
}

function* maskFields(fields: readonly Field[], masking: Masking): Pausable<boolean> {
  let isChanged = false;
  for (const [at, masked] of (yield* masking.masking(fields)).entries()) {
    const { holder, key, isKey, depth, text, encode } = fields[at]!;
    if (masked === text) continue;
    isChanged = true;
    if (isKey) {
      holder[masked] = holder[key];
      delete holder[key];
      continue;
    }
    // A call's arguments must stay JSON, which they would not if a number were masked.
    const input = key === 'arguments' && !parseObject(masked) && parseObject(text);
    if (input) yield* maskFields(collect(input, key, depth + 1, 'data', []), masking);
    holder[key] = input ? stringifyJson(input) : (encode?.(masked) ?? masked);
  }
  return isChanged;
}

/** Masks the secrets in a request, in place, and says whether it had any. */
export function* maskRequest(request: Json, masking: Masking): Pausable<boolean> {
  try {
    return yield* maskFields(collect(request, '', 0, 'settings', []), masking);
  } catch (error) {
    throw error instanceof TooManyLookalikes ? badRequest(error.message) : error;
  }
}
