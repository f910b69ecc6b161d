import { BLOCKED_PREFIX } from '../../../policy/judgement.js';
import type { Transcript } from '../hidden-turns/transcript.js';
import { type Json, objectOf, objectsOf, textOf } from '../json.js';
import * as blocks from './anthropic-blocks.js';
import { callsIn } from './chat-message.js';
import * as parts from './gemini-parts.js';
import * as items from './responses-items.js';

/** A message's content, which may be a string or a list of texts. */
const textIn = (content: unknown): string =>
  textOf(content) ??
  objectsOf(content)
    .map(({ text }) => textOf(text))
    .join('');

const withText = (part: Json, text: string): Json | undefined => (text ? { ...part, text } : undefined);

/** Where an entry is its own only part. */
const UNDIVIDED: Pick<Transcript, 'partsOf' | 'withParts'> = {
  partsOf: (entry) => [entry],
  withParts: (_, [part]) => part!,
};

export const CHAT_TRANSCRIPT: Transcript = {
  ...UNDIVIDED,
  name: 'chat',
  field: 'messages',
  entries: ({ messages }) => objectsOf(messages),
  instructions: () => undefined,
  areModels: (entries) => entries.map(({ role }) => role === 'assistant'),
  partsInAnswer: () => [],
  callsIn: (message) => callsIn(message),
  textOf: ({ content }) => textIn(content),
  withText: (message, text) =>
    text || callsIn(message).length > 0 ? { ...message, content: text || null } : undefined,
  signatureField: () => undefined,
};

const ANTHROPIC_SIGNATURES = new Map<unknown, string>([
  ['thinking', 'signature'],
  ['signature_delta', 'signature'],
  ['redacted_thinking', 'data'],
]);

export const ANTHROPIC_TRANSCRIPT: Transcript = {
  name: 'anthropic',
  field: 'messages',
  bindsSignatures: true,
  entries: ({ messages }) => objectsOf(messages),
  instructions: ({ system }) => system,
  storedAs: ({ thread }) => objectOf(thread).previous_message_id,
  areModels: (entries) => entries.map(({ role }) => role === 'assistant'),
  partsOf: ({ content }) => (typeof content === 'string' ? [{ type: 'text', text: content }] : objectsOf(content)),
  withParts: (message, content) => ({ ...message, content }),
  partsInAnswer: ({ content, message, content_block, delta }) =>
    objectsOf([content, objectOf(message).content, content_block, delta].flat()),
  callsIn: (block) => (blocks.isCall(block) ? [blocks.callOf(block)] : []),
  textOf: ({ type, text }) => (type === 'text' ? (textOf(text) ?? '') : undefined),
  withText,
  signatureField: ({ type }) => ANTHROPIC_SIGNATURES.get(type),
};

const FROM_CLIENT = /_output$|^(?:mcp_approval_response|configuration_update|compaction_trigger)$/;

/** The results of the tools that the provider runs come in its answer. */
function areInAnswers(entries: readonly Json[]): boolean[] {
  const isClients = ({ role, type }: Json): boolean =>
    role ? role !== 'assistant' : FROM_CLIENT.test(textOf(type) ?? '');
  const hosted = new Set(
    entries.flatMap((item): unknown => (isClients(item) || items.isCall(item) ? [] : (item.call_id ?? []))),
  );
  return entries.map((item) => !isClients(item) || item.execution === 'server' || hosted.has(item.call_id));
}

/** What stands for a notice that the client sends back by its id alone. */
export const SOME_NOTICE = `${BLOCKED_PREFIX}A tool call was refused.`;

export const RESPONSES_TRANSCRIPT: Transcript = {
  ...UNDIVIDED,
  name: 'responses',
  field: 'input',
  splitsAnswers: true,
  entries: items.inputItems,
  instructions: ({ instructions }) => instructions,
  storedAs: (request) => [request.previous_response_id, items.conversationOf(request)],
  areModels: areInAnswers,
  partsInAnswer: ({ output, response, item }) => objectsOf([output, objectOf(response).output, item].flat()),
  callsIn: (item) => (items.isCall(item) ? [items.callOf(item)] : []),
  textOf: (item) => (item.role === 'assistant' ? textIn(item.content) : items.isNotice(item) ? SOME_NOTICE : undefined),
  withText: ({ phase }, content) => (content ? { role: 'assistant', phase, content } : undefined),
  signatureField: ({ type }) => (type === 'reasoning' ? 'encrypted_content' : undefined),
};

export const GEMINI_TRANSCRIPT: Transcript = {
  name: 'gemini',
  field: 'contents',
  splitsAnswers: true,
  entries: ({ contents }) => parts.listed(contents),
  instructions: (request) => request.systemInstruction ?? request.system_instruction,
  storedAs: (request) => request.cachedContent ?? request.cached_content,
  areModels: (entries) => entries.map(({ role }) => role === 'model'),
  partsOf: (content) => parts.listed(content.parts),
  withParts: (content, list) => ({ ...content, parts: list }),
  partsInAnswer: ({ candidates }) => objectsOf(candidates).flatMap(parts.partsOf),
  callsIn: (part) => (parts.isCall(part) ? [parts.callOf(part)] : []),
  textOf: ({ text, thought }) => (typeof text === 'string' && !thought ? text : undefined),
  withText,
  signatureField: (part) => ('thought_signature' in part ? 'thought_signature' : 'thoughtSignature'),
};
