import { stringifyJson } from '../../../util/json.js';
import { type Api, type ConversationItem, progressOf } from '../api.js';
import { unreadableAnswer, ungovernable } from '../failures.js';
import { countOf, type Json, numberOf, objectOf, objectsOf, textOf } from '../json.js';
import { callsIn, sequelOf, withIds, withoutCalls } from './chat-message.js';
import { ChatRelay, ONE_CHOICE_ONLY } from './chat-stream.js';
import { OPENAI_ERRORS } from './errors.js';
import { OneIdRelay } from './one-id-relay.js';
import { CHAT_TRANSCRIPT } from './transcripts.js';

const tools = (request: Json): Json[] => [
  ...objectsOf(request.tools).map((tool) => objectOf(tool.function ?? tool.custom)),
  ...objectsOf(request.functions),
];

function conversationItems(message: Json): ConversationItem[] {
  const { role, content } = message;
  if (role === 'user') return [{ kind: 'user', content }];
  if (role === 'tool' || role === 'function') {
    const [id, name] = [textOf(message.tool_call_id), textOf(message.name)];
    return [{ kind: 'result', id, name, content, ...progressOf(message.is_error ? 'failed' : message.status) }];
  }
  if (role !== 'assistant') return [];
  return [{ kind: 'model' }, ...callsIn(message).map((call): ConversationItem => ({ kind: 'call', call }))];
}

/** OpenAI's Chat Completions, which most other providers also speak. */
export const chat: Api = {
  name: 'openai-chat',
  errors: OPENAI_ERRORS,
  tools,
  transcript: CHAT_TRANSCRIPT,
  conversation: (request) => objectsOf(request.messages).flatMap(conversationItems),
  withNotice: (request, content) => ({
    ...request,
    messages: [...objectsOf(request.messages), { role: 'user', content }],
  }),
  stream: ({ request }) => new OneIdRelay(new ChatRelay(request.additions !== undefined), 'id'),

  read(request) {
    const choices = countOf(request.n);
    if (choices > 1 && tools(request).length > 0) throw ungovernable('tool calls in several choices', 'Set n to 1.');
    // Some providers take these here too, and this API has no way to ask for an approval.
    if (objectsOf(request.tools).some(({ type }) => type === 'mcp')) {
      throw ungovernable(
        'an MCP server that the provider calls unasked',
        'Use the Responses API, with require_approval set to "always".',
      );
    }
    const streams = Boolean(request.stream);
    const options = objectOf(request.stream_options);
    const limit = numberOf(request.max_completion_tokens ?? request.max_tokens);
    return {
      model: textOf(request.model) ?? '',
      streams,
      serviceTier: textOf(request.service_tier),
      maxOutputTokens: limit && limit * choices,
      // A stream tells its usage only when asked.
      ...(streams && !options.include_usage && { additions: { stream_options: { ...options, include_usage: true } } }),
    };
  },

  whole(body) {
    const [choice = {}, ...others] = objectsOf(body.choices);
    if (others.some((other) => callsIn(objectOf(other.message)).length > 0)) throw unreadableAnswer(ONE_CHOICE_ONLY);
    const message = objectOf(choice.message);
    const withChoice = (changes: Json): string =>
      stringifyJson({ ...body, choices: [{ ...choice, ...changes }, ...others] });
    return {
      model: body.model,
      usage: body.usage,
      service_tier: body.service_tier,
      calls: callsIn(message, choice.finish_reason),
      release: (ids) => withChoice({ message: withIds(message, ids) }),
      refuse: (content) => withChoice({ message: { ...withoutCalls(message), content }, finish_reason: 'stop' }),
      ...sequelOf(() => message),
    };
  },
};
