import { BLOCKED_PREFIX } from '../../../policy/judgement.js';
import type { AnswerContext, RefusedCall } from '../api.js';
import { type Json, objectOf, textOf } from '../json.js';
import type { ContinuationCache } from '../continuation-cache.js';
import { callOf, inputItems, isCall, NOTICE_ID, resultsOf, withId } from './responses-items.js';

// The provider keeps responses and their items, and a client may refer to them by id. What the provider has kept is
// what the model said, and not what the client was given, so those references are mended on the way in.

export const conversationOf = ({ conversation }: Json): string | undefined =>
  textOf(conversation) ?? textOf(objectOf(conversation).id);

/** The items with their calls under new ids. */
export function renamed(items: readonly Json[], ids: readonly string[], { originalIds }: ContinuationCache): Json[] {
  let next = 0;
  return items.map((item) => {
    if (!isCall(item)) return item;
    const [original, id] = [callOf(item).id, ids[next++]];
    if (original && id && id !== original) originalIds.set(id, original);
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
  for (const id of request.conversation ? [request.conversation] : [responseId, knownAs]) {
    if (typeof id === 'string') continuations.continuations.set(id, continuation);
  }
}

function mendItem(item: Json, { withdrawn, originalIds }: ContinuationCache, calls: ReadonlySet<unknown>): Json[] {
  const { id, status, ...unnamed } = item;
  if (typeof id === 'string' && withdrawn.get(id)) return [];
  if (typeof id === 'string' && id.startsWith(NOTICE_ID)) {
    return [item.content ? unnamed : { role: 'assistant', content: `${BLOCKED_PREFIX}A tool call was refused.` }];
  }
  const original = typeof item.call_id === 'string' && !calls.has(item.call_id) && originalIds.get(item.call_id);
  return [original ? { ...item, call_id: original } : item];
}

export function mend(request: Json, cache: ContinuationCache): boolean {
  const { continuations } = cache;
  const items = inputItems(request);
  const calls = new Set(items.filter(isCall).map(({ call_id }) => call_id));
  const mended = items.flatMap((item) => mendItem(item, cache, calls));

  const conversation = conversationOf(request);
  const continuation = continuations.get(conversation ?? textOf(request.previous_response_id) ?? '');
  if (!continuation && mended.length === items.length && mended.every((item, at) => item === items[at])) return false;
  request.input = [...(continuation?.owed ?? []), ...mended];
  if (conversation) continuations.delete(conversation);
  else if (continuation?.responseId) request.previous_response_id = continuation.responseId;
  return true;
}
