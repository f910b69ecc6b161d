import { stringifyJson } from '../../../util/json.js';
import { CUT_OFF, FILTERED, type RefusedCall, type WireCall, withLastFaulty } from '../api.js';
import { type Json, objectOf, textOf } from '../json.js';

/** `server_tool_use` and `mcp_tool_use` only tell of what the provider has run itself. */
export const isCall = (block: Json): boolean => block.type === 'tool_use';

/** `text` is the streamed input, where there was any. */
export const callOf = ({ id, name, toolset_name, input = {} }: Json, text?: string): WireCall => ({
  id: textOf(id),
  name: textOf(name),
  group: textOf(toolset_name),
  arguments: text || stringifyJson(input),
  fault: text && Object.keys(objectOf(input)).length > 0 ? 'it has two inputs' : undefined,
});

const FAULTS = new Map<unknown, string>([
  ['max_tokens', CUT_OFF],
  ['model_context_window_exceeded', CUT_OFF],
  ['refusal', FILTERED],
  ['server_timeout', FILTERED],
  ['schema_enforcement_failed', FILTERED],
]);

/** Marks the call that an answer ends with, if it was stopped there. */
export const markCutOff = (calls: WireCall[], blocks: readonly Json[], stopReason: unknown): WireCall[] =>
  withLastFaulty(calls, isCall(blocks.at(-1) ?? {}) ? FAULTS.get(stopReason) : undefined);

export function withIds(blocks: readonly Json[], ids: readonly string[]): Json[] {
  let next = 0;
  return blocks.map((block) => (isCall(block) ? { ...block, id: ids[next++] } : block));
}

/** Blocks go back as they came, as the provider checks thinking against its signature. It rejects blank text. */
export function turnsWith(blocks: readonly Json[], refusals: readonly RefusedCall[]): Json[] {
  const ids = refusals.map(({ id }) => id);
  const content = withIds(blocks, ids).filter(({ type, text }) => type !== 'text' || textOf(text)?.trim());
  const calls = blocks.filter(isCall);
  const results = refusals.map(({ id, text }, index) => ({
    type: 'tool_result',
    tool_use_id: id,
    toolset_name: textOf(calls[index]?.toolset_name),
    content: text,
    is_error: true,
  }));
  return [
    { role: 'assistant', content },
    { role: 'user', content: results },
  ];
}
