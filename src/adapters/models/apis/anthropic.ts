import type { Api, ConversationItem } from '../api.js';
import { ungovernable } from '../failures.js';
import { type Json, numberOf, objectsOf, textOf } from '../json.js';
import { callOf, followUp, isCall, markCutOff, thoughtId, withIds } from './anthropic-blocks.js';
import { AnthropicRelay } from './anthropic-stream.js';
import { ANTHROPIC_ERRORS } from './errors.js';

const userBlock = (block: Json): ConversationItem =>
  block.type === 'tool_result'
    ? { kind: 'result', id: textOf(block.tool_use_id), content: block.content, failed: block.is_error === true }
    : { kind: 'user', content: block };

function conversationItems({ role, content }: Json): ConversationItem[] {
  const blocks = objectsOf(content);
  if (role !== 'assistant') return typeof content === 'string' ? [{ kind: 'user', content }] : blocks.map(userBlock);
  return [
    { kind: 'model' },
    ...blocks.filter(isCall).map((block): ConversationItem => ({ kind: 'call', call: callOf(block) })),
  ];
}

/** Anthropic's Messages. */
export const anthropic: Api = {
  name: 'anthropic',
  errors: ANTHROPIC_ERRORS,
  tools: (request) => objectsOf(request.tools),
  conversation: (request) => objectsOf(request.messages).flatMap(conversationItems),
  withNotice: (request, content) => ({
    ...request,
    messages: [...objectsOf(request.messages), { role: 'user', content }],
  }),
  stream: ({ continuations }) => new AnthropicRelay(continuations),

  read(request) {
    if (objectsOf(request.mcp_servers).length > 0) {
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
      release: (ids) => JSON.stringify({ ...body, content: withIds(blocks, ids) }),
      refuse: (text) => JSON.stringify({ ...body, content: [{ type: 'text', text }], stop_reason: 'end_turn' }),
      followUp: (request, refusals) => followUp(request, blocks, refusals, body.container),
    };
  },
};
