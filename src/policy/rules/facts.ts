import { Effects } from '../effects/effects.js';
import type { ShellReading } from '../effects/shell/index.js';
import { type Call, namesOf, type ToolInput } from '../call.js';
import { readingsOf } from '../conditions/numbers.js';
import { type History, type SequenceItem, stepsOf } from '../history.js';
import { mayHoldExactNumber } from '../../util/json.js';

// An escaped backslash is matched too, so that the `n` after one is left alone.
const JSON_ESCAPE = /\\(?:[\\nrtf]|u000b)/g;
const WHITESPACE: Record<string, string> = { '\\n': '\n', '\\r': '\r', '\\t': '\t', '\\f': '\f', '\\u000b': '\v' };
const ESCAPED_WHITESPACE = /\\[nrtfu]/;

/** A search for one character is many times faster than a pattern, and most inputs have none of these. */
const mayHideWhitespace = (json: string): boolean =>
  (json.includes('\\') && ESCAPED_WHITESPACE.test(json)) || json.includes('\u2028') || json.includes('\u2029');

const decode = (json: string): string | undefined =>
  mayHideWhitespace(json) ? json.replace(JSON_ESCAPE, (escape) => WHITESPACE[escape] ?? escape) : undefined;

/** What rules ask about one call. Each answer is worked out once, and only if some rule asks. */
export class Facts {
  readonly names: readonly string[];
  private decoding?: { text: string | undefined };
  private knownInputs?: readonly ToolInput[];
  private knownSteps?: readonly SequenceItem[];

  constructor(
    readonly call: Call,
    readonly json: string,
    readonly history: History,
    readonly effects = new Effects(call),
    private readonly knownActions?: readonly string[],
  ) {
    this.names = namesOf(call);
  }

  /** `json` with its whitespace escapes decoded. Absent when trying a pattern on it could make no difference. */
  get decoded(): string | undefined {
    return (this.decoding ??= { text: decode(this.json) }).text;
  }

  /** The input as conditions see it. There are two only if it has a fraction that a double would round. */
  get inputs(): readonly ToolInput[] {
    return (this.knownInputs ??= mayHoldExactNumber(this.json) ? readingsOf(this.call.input) : [this.call.input]);
  }

  get shell(): ShellReading | undefined {
    return this.effects.shell;
  }

  get steps(): readonly SequenceItem[] {
    const { server, tool, alias } = this.call;
    return (this.knownSteps ??= stepsOf({ server, tool, alias, actions: this.knownActions ?? this.effects.actions }));
  }
}
