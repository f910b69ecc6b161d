import type { AnswerContext, RefusedCall } from '../api.js';
import { type Json, textOf } from '../json.js';
import type { Continuations } from '../continuation-cache.js';
import { callOf, conversationOf, inputItems, isCall, isNotice, resultsOf, withId } from './responses-items.js';
import { SOME_NOTICE } from './transcripts.js';

// The provider keeps responses and their items, and a client may refer to them by id. What the provider has kept is
// what the model said, and not what the client was given, so those references are mended on the way in.

/** The items with their calls under new ids. */
export function renamed(items: readonly Json[], ids: readonly string[], continuations: Continuations): Json[] {
  let next = 0;
  return items.map((item) => {
    if (!isCall(item)) return item;
    const [original, id] = [callOf(item).id, ids[next++]];
    if (original && id !== original) continuations.set('originalId', id, original);
    return withId(item, id);
  });
}

/** Notes that the provider's `responseId`, which the client knows by `knownAs`, waits for the results of refused calls. */
export function noteRefusal(
  { request, continuations }: AnswerContext,
  { responseId, knownAs }: { responseId: unknown; knownAs?: unknown },
  items: readonly Json[],
  refusals: readonly RefusedCall[],
): void {
  const continuation = { responseId: textOf(responseId), owed: resultsOf(items, refusals) };
  continuations.set('continuation', request.conversation ?? knownAs ?? responseId, continuation);
}

function mendItem(item: Json, continuations: Continuations, calls: ReadonlySet<unknown>): Json[] {
  const { id, status, ...unnamed } = item;
  const sequel = continuations.get('withdrawn', id);
  if (sequel !== undefined && !calls.has(sequel)) return [];
  if (isNotice(item)) return [item.content ? unnamed : { role: 'assistant', content: SOME_NOTICE }];
  const original = !calls.has(item.call_id) && continuations.get('originalId', item.call_id);
  return [original ? { ...item, call_id: original } : item];
}

export function mend(request: Json, continuations: Continuations): boolean {
  const items = inputItems(request);
  const calls = new Set(items.filter(isCall).map(({ id, call_id }) => call_id ?? id));
  const mended = items.flatMap((item) => mendItem(item, continuations, calls));

  const conversation = conversationOf(request);
  const continuation = continuations.get('continuation', conversation ?? request.previous_response_id);
  if (!continuation && mended.length === items.length && mended.every((item, at) => item === items[at])) return false;
  request.input = [...(continuation?.owed ?? []), ...mended];
  if (conversation) continuations.delete('continuation', conversation);
  else if (continuation?.responseId) request.previous_response_id = continuation.responseId;
  return true;
}
