import type { Analysis } from '../../core/analysis/types.js';
import type { ToolCall } from '../../core/call.js';
import type { RecordContext } from '../../core/records.js';
import type { PortableRules } from '../../policy/portable.js';
import { parseJsonOrThrow, stringifyJson } from '../../util/json.js';

// Arguments pass between threads as JSON text, which is quicker than a structured clone and keeps long numbers exact.

export interface Job {
  /** Present when they differ from those of the thread's last job. */
  readonly rules: PortableRules | undefined;
  readonly call: string;
  readonly context: RecordContext;
}

export interface Reply extends Pick<Analysis, 'policyHash' | 'assessed' | 'leak'> {
  readonly json: string;
}

export const packCall = (call: ToolCall): string => stringifyJson({ ...call, analysis: undefined });

export const unpackCall = (json: string): ToolCall => parseJsonOrThrow(json) as ToolCall;

/** Arguments in which nothing was masked are not sent back. */
export function packAnalysis({ recorded, unstored, ...rest }: Analysis): Reply {
  const input = recorded.masked ? recorded.input : null;
  return { ...rest, json: stringifyJson({ recorded: { ...recorded, input }, unstored }) };
}

export function unpackAnalysis({ json, ...rest }: Reply, { input }: ToolCall): Analysis {
  const { recorded, unstored } = parseJsonOrThrow(json) as Pick<Analysis, 'recorded' | 'unstored'>;
  return { ...rest, recorded: recorded.masked ? recorded : { ...recorded, input }, unstored };
}
