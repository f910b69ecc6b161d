import type { Api, ConversationItem } from '../api.js';
import { ungovernable } from '../failures.js';
import { type Json, numberOf, objectsOf, textOf } from '../json.js';
import { RESPONSES_ERRORS } from './errors.js';
import { callOf, completedWith, followUp, inputItems, isCall, noticeItem } from './responses-items.js';
import { conversationOf, mend, noteRefusal, renamed } from './responses-state.js';
import { ResponsesRelay } from './responses-stream.js';

function conversationItems(item: Json): ConversationItem[] {
  if (isCall(item)) return [{ kind: 'model' }, { kind: 'call', call: callOf(item) }];
  if (item.role === 'user') return [{ kind: 'user', content: item.content }];
  if (item.role === 'assistant' || item.type === 'item_reference') return [{ kind: 'model' }];
  if (!item.call_id) return [];
  return [{ kind: 'result', id: textOf(item.call_id), content: item.output, failed: item.status === 'failed' }];
}

const isUnaskedMcp = ({ type, require_approval }: Json): boolean =>
  type === 'mcp' && (require_approval ?? 'always') !== 'always';

/** OpenAI's Responses. */
export const responses: Api = {
  name: 'openai-responses',
  errors: RESPONSES_ERRORS,
  tools: (request) =>
    objectsOf(request.tools)
      .flatMap((tool) => (tool.type === 'namespace' ? objectsOf(tool.tools) : [tool]))
      .map((tool) => ({ name: tool.type, ...tool })),
  conversation: (request) => inputItems(request).flatMap(conversationItems),
  withNotice: (request, content) => ({ ...request, input: [...inputItems(request), { role: 'user', content }] }),
  stream: (context) => new ResponsesRelay(context),
  mend,

  read(request) {
    if (request.background) throw ungovernable('a response that is fetched later', 'Set background to false.');
    if (objectsOf(request.tools).some(isUnaskedMcp)) {
      throw ungovernable('an MCP server that the provider calls unasked', 'Set its require_approval to "always".');
    }
    return {
      model: textOf(request.model) ?? '',
      streams: Boolean(request.stream),
      maxOutputTokens: numberOf(request.max_output_tokens),
      serviceTier: textOf(request.service_tier),
      conversation: conversationOf(request),
    };
  },

  whole(body, context) {
    const items = objectsOf(body.output);
    return {
      model: body.model,
      usage: body.usage,
      service_tier: body.service_tier,
      calls: items.filter(isCall).map(callOf),
      release: (ids) => JSON.stringify({ ...body, output: renamed(items, ids, context.continuations) }),
      refuse(notice, refusals) {
        noteRefusal(context, { responseId: body.id }, items, refusals);
        return JSON.stringify(completedWith(body, [noticeItem(notice)]));
      },
      followUp: (request, refusals) => followUp(request, items, refusals),
    };
  },
};
