import { messageOf } from '../../util/errors.js';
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
const BETWEEN_VALUES = /^[\s,]*/;

export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Text that is not JSON is skipped, unless it is what remains of an event: skipping that could hide a call. */
export function refuseRemains(text: string, place: Place): void {
  if (PIECE_OF_EVENT.test(text)) throw faultAt(place, 'this line holds a broken event. Mend or remove it.');
}

/** Whether more text could still make this valid JSON. */
function couldContinue(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch (error) {
    const message = messageOf(error);
    return message.startsWith('Unexpected end') || Number(/at position (\d+)/.exec(message)?.[1]) >= text.length;
  }
}

/** Finds the JSON values in lines of text: one a line, several on a line, or one spread over many. */
export class JsonScanner {
  /** The lines so far of a value that has not closed. */
  #open: Line[] = [];
  #size = 0;
  #depth = 0;

  *push(line: string, place: Place): Generator<Found, void, void> {
    let text = line;
    while (text !== '') {
      if (this.#open.length === 0) {
        if (!STARTS_VALUE.test(text)) {
          refuseRemains(text, place);
          return yield { value: undefined, place, size: 0 };
        }
        const value = text === line ? parsed(text) : undefined;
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
    const value = parsed(this.#textUpTo(this.#open.length));
    if (value === undefined) throw this.#fault();
    const found = { value, place, size: this.#size };
    this.#open = [];
    this.#size = 0;
    return found;
  }

  #textUpTo(count: number): string {
    return this.#open.slice(0, count).reduce((whole, { text }) => `${whole}${text}\n`, '');
  }

  /** Names the first line that JSON cannot continue with, or else the line where the unfinished value starts. */
  #fault(ifUnfinished = 'is cut short. Mend or remove it.'): Error {
    let [sound, broken] = [0, this.#open.length];
    const [first, second] = this.#open as [Line, ...Line[]];
    if (couldContinue(this.#textUpTo(broken))) return faultAt(first.place, `the JSON that starts here ${ifUnfinished}`);
    // After a JSON line that was cut short, it is the sound line below that fails to parse.
    if (first.text.startsWith('{') && parsed(second?.text ?? '') !== undefined) broken = 1;
    while (broken - sound > 1) {
      const middle = (sound + broken) >> 1;
      if (couldContinue(this.#textUpTo(middle))) sound = middle;
      else broken = middle;
    }
    return faultAt((this.#open[broken - 1] ?? first).place, 'this line is not valid JSON. Mend or remove it.');
  }
}
