import { stringifyJson } from '../../../util/json.js';
import { type Api, type ConversationItem, progressOf } from '../api.js';
import { ungovernable } from '../failures.js';
import { type Json, numberOf, objectOf, objectsOf, textOf } from '../json.js';
import { RESPONSES_ERRORS } from './errors.js';
import { callOf, completedWith, conversationOf, inputItems, isCall, noticeItem, sequelOf } from './responses-items.js';
import { mend, noteRefusal, renamed } from './responses-state.js';
import { ResponsesRelay } from './responses-stream.js';
import { declaredTools, refuseUnaskedMcp } from './responses-tools.js';
import { RESPONSES_TRANSCRIPT } from './transcripts.js';

function conversationItems(item: Json): ConversationItem[] {
  if (isCall(item)) return [{ kind: 'model' }, { kind: 'call', call: callOf(item) }];
  if (item.role === 'user') return [{ kind: 'user', content: item.content }];
  if (item.role === 'assistant' || item.type === 'item_reference') return [{ kind: 'model' }];
  const type = textOf(item.type) ?? '';
  // An MCP call that the provider made once it was approved holds its own result.
  const id = textOf(
    item.call_id ?? (type === 'mcp_call' ? item.approval_request_id : type.endsWith('_output') && item.id),
  );
  const name = type.endsWith('_output') ? textOf(item.name) : undefined;
  if (!(id ?? name) || !(type === 'mcp_call' || type.endsWith('_output'))) return [];
  const timedOut = objectsOf(item.output).some(({ outcome }) => objectOf(outcome).type === 'timeout');
  const status = item.error || timedOut ? 'failed' : item.status;
  return [{ kind: 'result', id, name, content: item.output, ...progressOf(status) }];
}

/** OpenAI's Responses. */
export const responses: Api = {
  name: 'openai-responses',
  errors: RESPONSES_ERRORS,
  transcript: RESPONSES_TRANSCRIPT,
  tools: (request) => declaredTools(request).map((tool) => ({ name: tool.type, ...tool })),
  conversation: (request) => inputItems(request).flatMap(conversationItems),
  withNotice: (request, content) => ({ ...request, input: [...inputItems(request), { role: 'user', content }] }),
  stream: (context) => new ResponsesRelay(context),
  mend,

  read(request) {
    if (request.background) throw ungovernable('a response that is fetched later', 'Set background to false.');
    refuseUnaskedMcp(request);
    return {
      model: textOf(request.model) ?? '',
      streams: Boolean(request.stream),
      maxOutputTokens: numberOf(request.max_output_tokens),
      serviceTier: textOf(request.service_tier),
      conversation: conversationOf(request),
      isStored: request.store !== false,
    };
  },

  whole(body, context) {
    const items = objectsOf(body.output);
    return {
      model: body.model,
      usage: body.usage,
      service_tier: body.service_tier,
      calls: items.filter(isCall).map(callOf),
      release: (ids) => stringifyJson({ ...body, output: renamed(items, ids, context.continuations) }),
      refuse(notice, refusals) {
        noteRefusal(context, { responseId: body.id }, items, refusals);
        return stringifyJson(completedWith(body, [noticeItem(notice)]));
      },
      ...sequelOf(items, context.request),
    };
  },
};
