import type { Trace } from '../../../journal/proxy-events.js';
import { calledIn, partsOf } from '../apis/gemini-parts.js';
import { isCall } from '../apis/responses-items.js';
import { type Json, numberOf, objectOf, objectsOf } from '../json.js';

/** A field of an answer, or of one of its events, where a placeholder is restored. */
export interface Place {
  readonly holder: Json;
  readonly key: string;
  readonly isCall: boolean;
  /** Present if the field is one piece of a longer text. The pieces of one text have the same name. */
  readonly pieceOf?: string;
}

/** Where one API has text and arguments. Thinking is in neither, since the provider has signed it as it is. */
export interface Places {
  in(data: Json): Place[];
  /** Whether no text that has begun can go on after this event. */
  ends(data: Json): boolean;
  /** Whether an event has nothing left, once its text has moved to the next. A client would keep it, to be rejected later. */
  isEmptied?(data: Json): boolean;
  /** Whether the request asks for its answer as JSON. */
  asksForJson(request: Json): boolean;
}

const text = (holder: Json, key: string, pieceOf?: string): Place => ({ holder, key, isCall: false, pieceOf });
const call = (holder: Json, key: string, pieceOf?: string): Place => ({ holder, key, isCall: true, pieceOf });

const isJsonFormat = (format: unknown): boolean => String(objectOf(format).type).startsWith('json');

const chat: Places = {
  in: ({ choices }) =>
    objectsOf(choices).flatMap(({ index, message, delta }) => {
      const said = objectOf(delta ?? message);
      const name = (...words: unknown[]): string | undefined => (delta ? [index ?? 0, ...words].join() : undefined);
      return [
        text(said, 'content', name('content')),
        call(objectOf(said.function_call), 'arguments', name('function_call')),
        ...objectsOf(said.tool_calls).flatMap((each) => [
          call(objectOf(each.function), 'arguments', name(each.index)),
          call(objectOf(each.custom), 'input', name(each.index, 'input')),
        ]),
      ];
    }),
  ends: ({ choices }) => objectsOf(choices).some(({ finish_reason }) => finish_reason),
  asksForJson: (request) => isJsonFormat(request.response_format),
};

const NAMES_A_CALL = new Set(['type', 'id', 'call_id', 'name', 'namespace', 'server_label']);

const outputText = (part: Json): Place[] => (part.type === 'output_text' ? [text(part, 'text')] : []);

const inItem = (item: Json): Place[] =>
  isCall(item)
    ? Object.keys(item).flatMap((key) => (NAMES_A_CALL.has(key) ? [] : call(item, key)))
    : objectsOf(item.content).flatMap(outputText);

/** The events that spell out a call which the client runs. */
const CALL_EVENT = /^response\.(?:function_call|custom_tool_call|local_shell_call|shell_call|apply_patch_call)_/;

const responses: Places = {
  in(data) {
    const { type, output_index, content_index, command_index } = data;
    const name = [type, output_index, content_index, command_index].join();
    if (type === 'response.output_text.delta') return [text(data, 'delta', name)];
    if (type === 'response.output_text.done') return [text(data, 'text')];
    if (CALL_EVENT.test(String(type))) {
      return [call(data, 'delta', name), ...['arguments', 'input', 'command', 'diff'].map((key) => call(data, key))];
    }
    const items = [objectOf(data.item), ...objectsOf(objectOf(data.response ?? data).output)];
    return [...outputText(objectOf(data.part)), ...items.flatMap(inItem)];
  },
  ends: ({ type }) => String(type).endsWith('.done'),
  asksForJson: (request) => isJsonFormat(objectOf(request.text).format),
};

/** Clients join the text of a message's blocks, so a link can go on from one to the next. */
const MESSAGE = 'message';

const inBlock = (block: Json): Place[] =>
  block.type === 'tool_use' ? [call(block, 'input')] : block.type === 'text' ? [text(block, 'text', MESSAGE)] : [];

const anthropic: Places = {
  in: ({ index, delta, content_block, content }) => [
    ...inBlock(objectOf(content_block)),
    text(objectOf(delta), 'text', MESSAGE),
    call(objectOf(delta), 'partial_json', String(index)),
    ...objectsOf(content).flatMap(inBlock),
  ],
  ends: ({ type }) => type === 'content_block_stop',
  asksForJson: (request) => isJsonFormat(objectOf(request.output_config).format ?? request.output_format),
};

const gemini: Places = {
  in: ({ candidates }) =>
    objectsOf(candidates).flatMap((candidate) =>
      partsOf(candidate).flatMap((part) =>
        part.thought
          ? []
          : [text(part, 'text', String(numberOf(candidate.index) ?? 0)), call(objectOf(calledIn(part)), 'args')],
      ),
    ),
  ends: ({ candidates }) => objectsOf(candidates).some(({ finishReason }) => finishReason),
  isEmptied: ({ candidates }) =>
    objectsOf(candidates).every(
      (candidate) =>
        !candidate.finishReason &&
        partsOf(candidate).every((part) => part.text === '' && Object.keys(part).length === 1),
    ),
  asksForJson(request) {
    const config = objectOf(request.generationConfig ?? request.generation_config);
    return (config.responseMimeType ?? config.response_mime_type) === 'application/json';
  },
};

export const PLACES: Partial<Record<Trace['api'], Places>> = {
  'openai-chat': chat,
  'openai-responses': responses,
  anthropic,
  gemini,
};
