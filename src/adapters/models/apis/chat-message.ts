import { stringifyJson } from '../../../util/json.js';
import { type Answer, CUT_OFF, FILTERED, type RefusedCall, type WireCall, withLastFaulty } from '../api.js';
import { type Json, objectOf, objectsOf, parseObject, textOf } from '../json.js';

// An assistant message of Chat Completions, whether it came whole or was put together from deltas.

const functionCall = ({ name, arguments: text = '' }: Json): Omit<WireCall, 'id'> => ({
  name: textOf(name),
  // Some compatible servers send the object itself.
  arguments: typeof text === 'string' ? text : stringifyJson(text ?? {}),
});

function toolCall(call: Json): WireCall {
  const id = textOf(call.id);
  if (!call.custom) return { id, ...functionCall(objectOf(call.function)) };
  const { name, input } = objectOf(call.custom);
  const fault = call.function ? 'it is both a function call and a custom one' : undefined;
  return { id, name: textOf(name), arguments: stringifyJson({ input }), fault };
}

const FAULTS = new Map<unknown, string>([
  ['length', CUT_OFF],
  ['content_filter', FILTERED],
]);

export function callsIn(message: Json, finishReason?: unknown): WireCall[] {
  const calls = objectsOf(message.tool_calls).map(toolCall);
  if (message.function_call) {
    calls.push({ id: undefined, keepsId: true, ...functionCall(objectOf(message.function_call)) });
  }
  return withLastFaulty(calls, FAULTS.get(finishReason));
}

export const withIds = (message: Json, ids: readonly string[]): Json =>
  Array.isArray(message.tool_calls)
    ? { ...message, tool_calls: objectsOf(message.tool_calls).map((call, index) => ({ ...call, id: ids[index] })) }
    : message;

export const withoutCalls = ({ tool_calls, function_call, ...rest }: Json): Json => rest;

/** Servers that parse the history reject arguments that are not JSON. */
function readable(call: Json): Json {
  if (!call.function) return call;
  const called = objectOf(call.function);
  const isBroken = typeof called.arguments === 'string' && !parseObject(called.arguments);
  return isBroken ? { ...call, function: { ...called, arguments: '{}' } } : call;
}

function turnsWith(message: Json, refusals: readonly RefusedCall[]): Json[] {
  // These two belong to answers, and some servers reject them in a request.
  const { annotations, refusal, ...said } = message;
  const calls = objectsOf(message.tool_calls).map((call, index) => ({ ...readable(call), id: refusals[index]?.id }));
  const results = refusals.map(({ id, text: content }, index) =>
    index < calls.length
      ? { role: 'tool', tool_call_id: id, content }
      : { role: 'function', name: objectOf(message.function_call).name, content },
  );
  const assistant = { content: null, ...said, role: 'assistant', tool_calls: calls.length > 0 ? calls : undefined };
  return [assistant, ...results];
}

export const sequelOf = (message: () => Json): Pick<Answer, 'turns' | 'followUp'> => ({
  turns: (refusals) => turnsWith(message(), refusals),
  followUp: (request, refusals) => ({
    ...request,
    messages: [...objectsOf(request.messages), ...turnsWith(message(), refusals)],
  }),
});
