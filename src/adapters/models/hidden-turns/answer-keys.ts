import { createHash, type Hash } from 'node:crypto';
import { isObject } from '../../../policy/call.js';
import { isRandomId } from '../call-ids.js';
import { type Json, textOf } from '../json.js';
import { ModelTurn } from './model-turn.js';
import type { Transcript } from './transcript.js';

/** Clients move cache marks, and write one text as a string or as a list of blocks. */
const UNSTEADY = new Set(['type', 'role', 'id', 'cache_control', 'prompt_cache_breakpoint']);
const MAX_DEPTH = 32;

function addValues(hash: Hash, value: unknown, depth = 0): void {
  if (depth > MAX_DEPTH || value === null || value === undefined) return;
  if (Array.isArray(value)) for (const item of value) addValues(hash, item, depth + 1);
  else if (!isObject(value)) hash.update(`${value as string}\0`);
  else for (const key of Object.keys(value).sort()) if (!UNSTEADY.has(key)) addValues(hash, value[key], depth + 1);
}

/**
 * Makes the keys by which an answer is known when a later request brings it back. A random id is enough. Anything else
 * counts only together with all that the model was told before it, since two conversations may well share an answer.
 */
export class AnswerKeys {
  readonly #before = createHash('sha256');

  /** A session's id stands in for the system prompt, which some agents change in every request. */
  constructor(
    private readonly form: Transcript,
    request: Json,
    sessionId: string | undefined,
  ) {
    addValues(this.#before, [form.name, sessionId ?? form.instructions(request), form.storedAs?.(request)]);
  }

  /** Moves on past a turn of the conversation. */
  pass(turn: ModelTurn | Json): void {
    if (!(turn instanceof ModelTurn)) addValues(this.#before, turn);
  }

  get ofNotice(): string {
    return this.#here('notice');
  }

  /** The keys to look for. Some clients send back no more than an item's id, and some leave out the ids of calls. */
  of(turn: ModelTurn): string[] {
    const callIds = turn.parts.flatMap((part) => this.form.callsIn(part)).flatMap(({ id }) => id ?? []);
    const keys = this.ofIds([...callIds, ...turn.parts.map(({ id }) => id)]);
    return callIds.length > 0 ? keys : [...keys, this.ofContent(turn, turn.text, turn.lastSignature)];
  }

  ofIds(ids: readonly unknown[]): string[] {
    return [...new Set(ids.flatMap((id) => textOf(id) ?? []))].map((id) =>
      isRandomId(id) ? `${this.form.name} ${id}` : this.#here('id', id),
    );
  }

  ofContent({ parts }: ModelTurn, text: string, signature: string | undefined): string {
    const calls = parts.flatMap((part) => this.form.callsIn(part)).flatMap((call) => [call.name, call.arguments]);
    return this.#here('content', text.replace(/\s/g, ''), signature, ...calls);
  }

  #here(...facts: (string | undefined)[]): string {
    return this.#before.copy().update(facts.join('\0')).digest('base64');
  }
}
