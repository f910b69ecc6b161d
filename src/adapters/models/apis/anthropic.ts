import { stringifyJson } from '../../../util/json.js';
import { type Api, type ConversationItem, progressOf } from '../api.js';
import { ungovernable } from '../failures.js';
import { type Json, numberOf, objectOf, objectsOf, textOf } from '../json.js';
import { callOf, isCall, markCutOff, withIds } from './anthropic-blocks.js';
import { AnthropicRelay } from './anthropic-stream.js';
import { mend, Sequel } from './anthropic-thread.js';
import { ANTHROPIC_ERRORS } from './errors.js';
import { ANTHROPIC_TRANSCRIPT } from './transcripts.js';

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
  transcript: ANTHROPIC_TRANSCRIPT,
  tools: (request) => declaredTools(request).map((tool) => ({ name: tool.type, ...tool })),
  conversation: (request) => objectsOf(request.messages).flatMap(conversationItems),
  withNotice: (request, content) => ({
    ...request,
    messages: [...objectsOf(request.messages), { role: 'user', content }],
  }),
  stream: (context) => new AnthropicRelay(context),
  mend,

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
      isStored: Boolean(request.thread),
      serviceTier: textOf(request.speed),
    };
  },

  whole(body, context) {
    const blocks = objectsOf(body.content);
    const calls = blocks.filter(isCall).map((block) => callOf(block));
    const sequel = new Sequel(context, body, () => blocks);
    return {
      model: body.model,
      usage: body.usage,
      calls: markCutOff(calls, blocks, body.stop_reason),
      release(ids) {
        sequel.noteRelease(ids);
        return stringifyJson({ ...body, content: withIds(blocks, ids) });
      },
      refuse(text, refusals) {
        sequel.noteRefusal(refusals);
        return stringifyJson({ ...body, content: [{ type: 'text', text }], ...ENDED });
      },
      turns: sequel.turns,
      followUp: sequel.followUp,
    };
  },
};
