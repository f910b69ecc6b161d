import { injectionSigns, type Source } from '../../scanning/injection/scan.js';
import type { Advisory } from '../../journal/proxy-events.js';
import { maskPrompt, type SecretKind } from '../../scanning/secrets/mask-prompt.js';
import type { ConversationItem } from './api.js';
import { ByDigest } from './by-digest.js';
import { badRequest } from './failures.js';
import { type Json, parseObject } from './json.js';
import { holdsToolData, isFile, isForProvider } from './unmasked.js';
import { stringifyJson } from '../../util/json.js';

const MAX_DEPTH = 200;
/** No secret that can be told is shorter. */
const SHORTEST = 6;

/** Below this, a scan is quicker than a digest. */
const WORTH_REMEMBERING = 512;
const cleanTexts = new ByDigest<true>(50_000);

function maskUnlessClean(text: string, onSecret: (kind: SecretKind) => void): string {
  if (text.length < WORTH_REMEMBERING) return maskPrompt(text, onSecret);
  let masked = text;
  cleanTexts.of(text, () => (masked = maskPrompt(text, onSecret)) === text || undefined);
  return masked;
}

/** Masks every text of a request, in place. */
class Masking {
  readonly found = new Set<SecretKind>();
  readonly #note = (kind: SecretKind): unknown => this.found.add(kind);

  /** `name` is the node's own key. Within a tool's data, `isData`, a key means nothing to the provider. */
  within(node: object, name: string, depth: number, isData: boolean): void {
    if (depth > MAX_DEPTH) throw badRequest(`The request nests more than ${MAX_DEPTH} levels deep.`);
    const fields = node as Json;
    const isList = Array.isArray(node);
    for (const key of (isList ? node.keys() : Object.keys(node)) as Iterable<string>) {
      const value = fields[key];
      if (typeof value === 'object' && value !== null) {
        this.within(value, isList ? name : key, depth + 1, isData || holdsToolData(fields, name, key));
      } else if (typeof value === 'string' && value.length >= SHORTEST && !isFile(key, value)) {
        if (!isData && isForProvider(fields, name, key)) continue;
        const masked = this.#text(key, value, depth);
        if (masked !== value) fields[key] = masked;
      }
    }
  }

  #text(key: string, text: string, depth: number): string {
    const masked = maskUnlessClean(text, this.#note);
    // A call's arguments must stay JSON, which they would not if a number were masked.
    const fields = key === 'arguments' && masked !== text && !parseObject(masked) && parseObject(text);
    if (!fields) return masked;
    this.within(fields, key, depth + 1, true);
    return stringifyJson(fields);
  }
}

/** Masks the secrets in a request, in place, and returns their kinds. */
export function maskRequest(request: Json): SecretKind[] {
  const masking = new Masking();
  masking.within(request, '', 0, false);
  return [...masking.found];
}

/** What has been said since the model last spoke. All before that was new in an earlier request. */
export const newsIn = (conversation: readonly ConversationItem[]): ConversationItem[] =>
  conversation.slice(conversation.findLastIndex(({ kind }) => kind === 'model' || kind === 'call') + 1);

export function textIn(content: unknown, key = ''): string {
  if (typeof content === 'string') return isFile(key, content) ? '' : content;
  if (typeof content !== 'object' || content === null) return '';
  let text = '';
  for (const name of Object.keys(content)) {
    const more = textIn((content as Json)[name], name);
    if (more !== '') text = text === '' ? more : `${text}\n${more}`;
  }
  return text;
}

export function injectionsIn(news: readonly ConversationItem[]): Advisory[] {
  const signsIn = (kind: 'user' | 'result', where: Source): Advisory[] => {
    const text = textIn(news.map((said) => (said.kind === kind ? said.content : undefined)));
    return text === '' ? [] : injectionSigns(text, where).map((name) => ({ kind: 'injection', name, where }));
  };
  return [...signsIn('user', 'prompt'), ...signsIn('result', 'tool_result')];
}
