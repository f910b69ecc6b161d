import { z } from 'zod';
import { parseShape } from '../../adapters/trueforge/api/wire.js';
import { MAX_CHARACTERS, MAX_SIZE } from './place.js';
import type { RawEvent } from './unwrap.js';

const text = z.string().nullish();

const deltaSchema = z.object({
  content: text,
  finish_reason: text,
  usage: z.unknown().optional(),
  tool_calls: z
    .array(
      z.object({
        index: z.number(),
        id: text,
        tool_info: z.unknown().optional(),
        function: z.object({ name: text, arguments: text }).nullish(),
      }),
    )
    .nullish(),
});

interface DraftCall {
  id?: string | null;
  type: 'function';
  tool_info?: unknown;
  function: { name?: string | null; arguments: string };
}

/** A streamed message, growing delta by delta. */
export class PartialMessage {
  readonly #message: RawEvent;
  readonly #calls = new Map<number, DraftCall>();
  #content = '';
  #size = 0;

  /** `opening` is the empty message that starts a stream, or the first delta if the capture began after that. */
  constructor(opening: RawEvent) {
    const { content, tool_calls, ...envelope } = opening;
    this.#message = { ...envelope, type: 'model.message' };
  }

  get finished(): boolean {
    return Boolean(this.#message.finish_reason);
  }

  add(raw: RawEvent): void {
    const delta = parseShape(deltaSchema, raw, 'a delta');
    this.#message.created_at ??= raw.created_at;
    if (delta.finish_reason) this.#message.finish_reason = delta.finish_reason;
    if (delta.usage) this.#message.usage = delta.usage;
    this.#content += this.#counted(delta.content);
    for (const piece of delta.tool_calls ?? []) {
      const call = this.#calls.get(piece.index) ?? { type: 'function', function: { arguments: '' } };
      this.#calls.set(piece.index, call);
      call.id ||= piece.id;
      call.tool_info ??= piece.tool_info;
      call.function.name ||= piece.function?.name;
      call.function.arguments += this.#counted(piece.function?.arguments);
    }
  }

  /** A call whose first piece was not captured is left out, so that a request for it cannot be resolved. */
  whole(): RawEvent {
    const calls = [...this.#calls]
      .sort(([a], [b]) => a - b)
      .flatMap(([, call]) => (call.id && call.function.name ? [call] : []));
    return {
      ...this.#message,
      ...(this.#content !== '' && { content: this.#content }),
      ...(calls.length > 0 && { tool_calls: calls }),
    };
  }

  #counted(piece: string | null | undefined): string {
    this.#size += piece?.length ?? 0;
    if (this.#size > MAX_CHARACTERS) throw new Error(`a streamed message is over ${MAX_SIZE}`);
    return piece ?? '';
  }
}
