import { stringifyJson } from '../../../util/json.js';
import { type Api, type ConversationItem, progressOf } from '../api.js';
import { ungovernable } from '../failures.js';
import { type Json, numberOf, objectOf, objectsOf, textOf } from '../json.js';
import { callOf, followUp, isCall, markCutOff, thoughtId, withIds } from './anthropic-blocks.js';
import { AnthropicRelay } from './anthropic-stream.js';
import { ANTHROPIC_ERRORS } from './errors.js';

const userBlock = (block: Json): ConversationItem =>
  block.type === 'tool_result'
    ? {
        kind: 'result',
        id: textOf(block.tool_use_id),
        content: block.content,
        ...progressOf(block.is_error ? 'failed' : block.status),
      }
    : { kind: 'user', content: block };

function conversationItems({ role, content }: Json): ConversationItem[] {
  const blocks = objectsOf(content);
  if (role !== 'assistant') return typeof content === 'string' ? [{ kind: 'user', content }] : blocks.map(userBlock);
  return [
    { kind: 'model' },
    ...blocks.filter(isCall).map((block): ConversationItem => ({ kind: 'call', call: callOf(block) })),
  ];
}

/** What is left out of an answer with its calls: a token to resume it, and a call that was half written. */
const ENDED = { stop_reason: 'end_turn', stop_details: undefined, incomplete_content: undefined };

/** Tools are also declared in mid-conversation: by a system message, or by a compaction that stands for one. */
function declaredTools({ tools, messages }: Json): Json[] {
  const added = objectsOf(messages)
    .flatMap(({ content }) => objectsOf(content))
    .flatMap((block) => (block.type === 'compaction' ? objectsOf(block.tool_changes) : [block]))
    .flatMap(({ type, tool }) => (type === 'tool_addition' ? objectsOf([objectOf(tool).definition]) : []));
  return [...objectsOf(tools), ...added];
}

/** Anthropic's Messages. */
export const anthropic: Api = {
  name: 'anthropic',
  errors: ANTHROPIC_ERRORS,
  tools: (request) => declaredTools(request).map((tool) => ({ name: tool.type, ...tool })),
  conversation: (request) => objectsOf(request.messages).flatMap(conversationItems),
  withNotice: (request, content) => ({
    ...request,
    messages: [...objectsOf(request.messages), { role: 'user', content }],
  }),
  stream: ({ continuations }) => new AnthropicRelay(continuations),

  read(request) {
    if (
      objectsOf(request.mcp_servers).length > 0 ||
      declaredTools(request).some(({ type }) => type === 'mcp_toolset')
    ) {
      throw ungovernable('an MCP server that the provider calls itself', 'Connect to it from the agent instead.');
    }
    return {
      model: textOf(request.model) ?? '',
      streams: Boolean(request.stream),
      maxOutputTokens: numberOf(request.max_tokens),
      serviceTier: textOf(request.speed),
    };
  },

  /** A streamed message can hold the thinking of several attempts, and the provider accepts that of one. */
  mend(request, { withdrawn }) {
    if (withdrawn.size === 0) return false;
    let isMended = false;
    for (const message of objectsOf(request.messages)) {
      const blocks = objectsOf(message.content);
      const thoughts = blocks.map(thoughtId);
      const stale = thoughts.findLastIndex((id) => id !== undefined && withdrawn.get(id));
      const fresh = thoughts.findIndex((id, index) => id !== undefined && index > stale);
      if (stale < 0 || fresh < 0) continue;
      message.content = blocks.slice(fresh);
      isMended = true;
    }
    return isMended;
  },

  whole(body) {
    const blocks = objectsOf(body.content);
    const calls = blocks.filter(isCall).map((block) => callOf(block));
    return {
      model: body.model,
      usage: body.usage,
      calls: markCutOff(calls, blocks, body.stop_reason),
      release: (ids) => stringifyJson({ ...body, content: withIds(blocks, ids) }),
      refuse: (text) => stringifyJson({ ...body, content: [{ type: 'text', text }], ...ENDED }),
      followUp: (request, refusals) => followUp(request, blocks, refusals, body.container),
    };
  },
};
