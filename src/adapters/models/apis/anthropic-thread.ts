import type { Answer, AnswerContext, RefusedCall } from '../api.js';
import type { Continuations } from '../continuation-cache.js';
import { type Json, objectOf, objectsOf, textOf } from '../json.js';
import { isCall, turnsWith } from './anthropic-blocks.js';

// In a thread the provider keeps the messages, and each of its answers can be continued only once. What it has kept is
// what the model said, and not what the client was given, so the next request is mended on the way in.

/** What follows from one message of the model's, whether it came whole or streamed. */
export class Sequel implements Pick<Answer, 'turns' | 'followUp'> {
  constructor(
    private readonly context: AnswerContext,
    private readonly message: Json,
    private readonly blocks: () => readonly Json[],
    /** The id that the client has for the message, which in a stream is that of the first attempt. */
    private readonly knownAs = message.id,
  ) {}

  readonly turns = (refusals: readonly RefusedCall[]): Json[] => {
    const blocks = this.blocks();
    if (!this.context.request.isStored) return turnsWith(blocks, refusals);
    const own = blocks.filter(isCall).map(({ id }, at) => ({ id: textOf(id) ?? '', text: refusals[at]?.text ?? '' }));
    return turnsWith(blocks, own);
  };

  readonly followUp = (request: Json, refusals: readonly RefusedCall[]): Json => {
    const turns = this.turns(refusals);
    return {
      ...request,
      // Code that the provider runs, and that made the call, waits in its container.
      container: request.container ?? objectOf(this.message.container).id,
      // Each of these tokens is good for one request.
      fallback_credit_token: undefined,
      resumption: request.resumption && { ...objectOf(request.resumption), token: undefined },
      ...(request.thread
        ? { thread: { type: 'continue', previous_message_id: this.message.id }, messages: turns.slice(1) }
        : { messages: [...objectsOf(request.messages), ...turns] }),
    };
  };

  noteRelease(ids: readonly string[]): void {
    const { request, continuations } = this.context;
    if (!request.isStored) return;
    if (this.knownAs !== this.message.id) this.#noteOwed([]);
    this.blocks()
      .filter(isCall)
      .forEach(({ id }, at) => {
        if (typeof id === 'string' && id !== ids[at]) continuations.set('originalId', ids[at], id);
      });
  }

  noteRefusal(refusals: readonly RefusedCall[]): void {
    if (this.context.request.isStored) this.#noteOwed(this.turns(refusals).slice(1));
  }

  #noteOwed(owed: readonly Json[]): void {
    this.context.continuations.set('continuation', this.knownAs, { responseId: textOf(this.message.id), owed });
  }
}

export function mend(request: Json, continuations: Continuations): boolean {
  const thread = objectOf(request.thread);
  if (thread.type !== 'continue') return false;
  const messages = objectsOf(request.messages);
  let isMended = false;
  for (const block of messages.flatMap(({ content }) => objectsOf(content))) {
    const original = continuations.get('originalId', block.tool_use_id);
    if (original) [block.tool_use_id, isMended] = [original, true];
  }
  const continuation = continuations.get('continuation', thread.previous_message_id);
  if (!continuation) return isMended;
  request.thread = { ...thread, previous_message_id: continuation.responseId };
  request.messages = [...continuation.owed, ...messages];
  return true;
}
