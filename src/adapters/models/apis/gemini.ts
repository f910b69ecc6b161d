import { stringifyJson } from '../../../util/json.js';
import type { Api, ConversationItem } from '../api.js';
import { ungovernable } from '../failures.js';
import { countOf, type Json, numberOf, objectOf, textOf } from '../json.js';
import { GOOGLE_ERRORS } from './errors.js';
import {
  callOf,
  callsIn,
  candidateOf,
  isCall,
  listed,
  partsOf,
  sequelOf,
  STOPPED,
  withIds,
  withParts,
} from './gemini-parts.js';
import { GeminiRelay } from './gemini-stream.js';
import { OneIdRelay } from './one-id-relay.js';
import { GEMINI_TRANSCRIPT } from './transcripts.js';

function userPart(part: Json): ConversationItem {
  const result = part.functionResponse ?? part.function_response;
  if (!result) return { kind: 'user', content: part.text };
  const { id, name, response, willContinue, will_continue } = objectOf(result);
  return {
    kind: 'result',
    id: textOf(id),
    name: textOf(name),
    content: response,
    failed: Boolean(objectOf(response).error),
    isPartial: Boolean(willContinue ?? will_continue),
  };
}

function conversationItems({ role, parts }: Json): ConversationItem[] {
  if (role !== 'model') return listed(parts).map(userPart);
  const calls = listed(parts).filter(isCall);
  return [{ kind: 'model' }, ...calls.map((part): ConversationItem => ({ kind: 'call', call: callOf(part) }))];
}

export const modelInPath = (path: string): string => /\/([^/:]+):/.exec(path)?.[1] ?? '';

/** Google's Gemini API. */
export const gemini: Api = {
  name: 'gemini',
  errors: GOOGLE_ERRORS,
  transcript: GEMINI_TRANSCRIPT,
  tools: ({ tools }) =>
    listed(tools).flatMap((tool) => listed(tool.functionDeclarations ?? tool.function_declarations)),
  conversation: (request) => listed(request.contents).flatMap(conversationItems),
  withNotice: (request, text) => ({
    ...request,
    contents: [...listed(request.contents), { role: 'user', parts: [{ text }] }],
  }),
  stream: () => new OneIdRelay(new GeminiRelay(), 'responseId'),

  read(request, path) {
    const config = objectOf(request.generationConfig ?? request.generation_config);
    const candidates = countOf(config.candidateCount ?? config.candidate_count);
    if (candidates > 1 && gemini.tools(request).length > 0) {
      throw ungovernable('tool calls in several candidates', 'Set candidateCount to 1.');
    }
    if (listed(request.tools).some((tool) => listed(tool.mcpServers ?? tool.mcp_servers).length > 0)) {
      throw ungovernable('an MCP server that the provider calls itself', 'Connect to it from the agent instead.');
    }
    const limit = numberOf(config.maxOutputTokens ?? config.max_output_tokens);
    return {
      model: modelInPath(path),
      serviceTier: textOf(request.serviceTier ?? request.service_tier),
      streams: path.endsWith(':streamGenerateContent'),
      maxOutputTokens: limit && limit * candidates,
    };
  },

  whole(body) {
    const candidate = candidateOf(body);
    const parts = partsOf(candidate);
    return {
      model: body.modelVersion,
      usage: body.usageMetadata,
      calls: callsIn(parts, candidate.finishReason),
      release: (ids) => stringifyJson(withParts(body, withIds(parts, [...ids]))),
      refuse: (text) => stringifyJson(withParts(body, [{ text }], STOPPED)),
      ...sequelOf(() => parts),
    };
  },
};
