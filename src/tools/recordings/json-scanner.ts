import { visit } from 'jsonc-parser';
import { parseJson } from '../../util/json.js';
import { faultAt, MAX_CHARACTERS, MAX_SIZE, type Place } from './place.js';

export interface Found {
  /** Undefined for text that is not JSON, such as a log line or an HTTP header. */
  readonly value: unknown;
  readonly place: Place;
  readonly size: number;
}

interface Line {
  readonly text: string;
  readonly place: Place;
}

// `[INFO] connected` and `[DONE]` start with a bracket too.
const STARTS_VALUE = /^\s*(\{|\[\s*($|[[{\]]))/;
const PIECE_OF_EVENT = /"(type|tool_calls|toolCalls|thread_id|threadId)"\s*:/;
const SESSION_ID = /^\{.*"session_?[iI]d".*\}\s*$/;
const BETWEEN_VALUES = /^[\s,]*/;

/** A logger's words before an object or a list of them, as in `[turn1] event: {` or `12:00:01 INFO {"type":`. */
const LABEL = /^[^{]*?(?=(?:\[\s*)?\{\s*(?:"|$)|\[\s*$)/;
/** A label has none of this, and the rest of a line that was cut does. */
const PIECE_OF_JSON = /"\s*[:,}\]]|^\W*$/;
const STARTS_MEMBER = /^\s*(?:"[^"]*"\s*:|\{\s*(?:"|$))/;
const LABELLED_MEMBER = /^[^"{]*\w[^"{]*\s"\w+"\s*:/;
const LONGEST_LABEL = 1000;

/** What follows a line's label, if it has one. */
function afterLabel(text: string): string | undefined {
  const [label] = LABEL.exec(text.slice(0, LONGEST_LABEL)) ?? [];
  return label === undefined || PIECE_OF_JSON.test(label) ? undefined : text.slice(label.length);
}

/** Text that is not JSON is skipped, unless it is what remains of an event: skipping that could hide a call. */
export function refuseRemains(text: string, place: Place): void {
  if (!PIECE_OF_EVENT.test(text)) return;
  throw faultAt(
    place,
    LABELLED_MEMBER.test(text.slice(0, LONGEST_LABEL))
      ? 'this line has a label before a part of an event. Only the first line of an event may have one, so remove the labels.'
      : 'this line holds a broken event. Mend or remove it.',
  );
}

/** Where JSON first goes wrong, with lines counted from 0. Text that is only cut short has its fault at its end. */
function firstFault(text: string): { offset: number; line: number } {
  let fault = { offset: text.length, line: 0 };
  const onError = (_code: unknown, offset: number, _length: number, line: number): never => {
    fault = { offset, line };
    throw new SyntaxError();
  };
  try {
    visit(text, { onError }, { disallowComments: true });
  } catch {
    // The first fault ends the reading, and so does nesting that is too deep for the parser.
  }
  return fault;
}

/** Finds the JSON values in lines of text: one a line, several on a line, or one spread over many. */
export class JsonScanner {
  /** The lines so far of a value that has not closed. */
  #open: Line[] = [];
  #size = 0;
  #depth = 0;
  /** The bracket that ended the last line, after a label. Only the next line shows whether JSON began there. */
  #bracket: Line | undefined;

  *push(line: string, place: Place): Generator<Found, void, void> {
    const bracket = this.#bracket;
    this.#bracket = undefined;
    if (bracket && STARTS_MEMBER.test(line)) yield* this.push(bracket.text, bracket.place);
    else if (bracket) yield { value: undefined, place: bracket.place, size: 0 };

    let text = line;
    while (text !== '') {
      if (this.#open.length === 0) {
        if (!STARTS_VALUE.test(text)) {
          const rest = afterLabel(text) ?? '';
          if (/^[[{\s]+$/.test(rest)) return void (this.#bracket = { text: rest, place });
          if (!PIECE_OF_EVENT.test(rest) && !SESSION_ID.test(rest)) {
            refuseRemains(text, place);
            return yield { value: undefined, place, size: 0 };
          }
          text = rest;
        }
        const value = text === line ? parseJson(text) : undefined;
        if (value !== undefined) return yield { value, place, size: text.length };
      }
      const end = this.#findEnd(text);
      this.#open.push({ text: text.slice(0, end), place });
      this.#size += end ?? text.length;
      if (this.#size > MAX_CHARACTERS) throw this.#fault(`is over ${MAX_SIZE}. Save one event a line.`);
      if (end === undefined) return;
      yield this.#close(this.#open[0]?.place ?? place);
      text = text.slice(end).replace(BETWEEN_VALUES, '');
    }
  }

  end(): void {
    if (this.#open.length > 0) throw this.#fault();
  }

  /** Follows brackets outside strings, and returns the offset just past the one that closes the value. */
  #findEnd(text: string): number | undefined {
    let inString = false;
    for (let at = 0; at < text.length; at++) {
      const character = text[at];
      if (character === '"') inString = !inString;
      else if (inString) at += character === '\\' ? 1 : 0;
      else if (character === '{' || character === '[') this.#depth++;
      else if ((character === '}' || character === ']') && --this.#depth === 0) return at + 1;
    }
    // No string spans lines, so the value ends here, broken.
    return inString ? text.length : undefined;
  }

  #close(place: Place): Found {
    const value = parseJson(this.#text());
    if (value === undefined) throw this.#fault();
    const found = { value, place, size: this.#size };
    this.#open = [];
    this.#size = 0;
    return found;
  }

  #text(): string {
    return this.#open.reduce((whole, { text }) => `${whole}${text}\n`, '');
  }

  /** Names the first line that JSON cannot continue with, or else the line where the unfinished value starts. */
  #fault(ifUnfinished = 'is cut short. Mend or remove it.'): Error {
    const text = this.#text();
    const { offset, line } = firstFault(text);
    const [first, second] = this.#open as [Line, ...Line[]];
    if (offset >= text.length) return faultAt(first.place, `the JSON that starts here ${ifUnfinished}`);
    // After a JSON line that was cut short, it is the sound line below that fails to parse.
    const isFirstCut = first.text.startsWith('{') && parseJson(second?.text ?? '') !== undefined;
    const broken = isFirstCut ? first : (this.#open[line] ?? first);
    return faultAt(broken.place, 'this line is not valid JSON. Mend or remove it.');
  }
}
