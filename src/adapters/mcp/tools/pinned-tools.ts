import { filter, firstValueFrom, type Observable, takeUntil } from 'rxjs';
import type { Objection } from '../../../core/call.js';
import { inputHash } from '../../../core/input/hash.js';
import { maskText } from '../../../core/input/mask.js';
import { differenceOf } from '../../../core/pins/difference.js';
import { evolvePin, type Pin, pinKey, type Pins } from '../../../core/pins/pins.js';
import { maskName } from '../../../core/records.js';
import { mapText } from '../../../journal/erasure/fields.js';
import type { Follower } from '../../../journal/follower.js';
import type { Journal } from '../../../journal/journal.js';
import type { PinEvent } from '../../../journal/pin-events.js';
import { parseJson, stringifyJson } from '../../../util/json.js';
import { type Json, objectOf } from '../protocol/messages.js';

/** All that tells a model, or a client, what a tool does. */
const PINNED_FIELDS = ['name', 'title', 'description', 'inputSchema', 'outputSchema', 'annotations'];

const fieldsOf = (tool: Json, arePinned: boolean): Json =>
  Object.fromEntries(Object.entries(tool).filter(([name]) => PINNED_FIELDS.includes(name) === arePinned));

/** Compares the tools that servers list with those that they listed first. */
export class PinnedTools {
  /** What is on its way to the journal, by `pinKey`. */
  readonly #unwritten = new Map<string, { readonly pin: Pin | undefined; readonly written: Promise<unknown> }>();

  constructor(
    private readonly pins: Pins,
    private readonly journal: Pick<Journal, 'append'>,
    private readonly follower: Follower,
  ) {}

  /** Records what is new about a listed tool, and gives the definition that a client may see, if there is one. */
  see(server: string, listed: Json): Json | undefined {
    const name = { server, tool: maskName(String(listed.name)) };
    const pin = this.#pinOf(pinKey(name));
    const fields = fieldsOf(listed, true);
    const hash = inputHash(fields);
    if (hash !== (pin?.change ?? pin)?.hash) {
      const masked = mapText(fields, (text) => maskText(text));
      const version = { at: new Date().toISOString(), ...name, hash, definition: stringifyJson(masked) };
      this.#record(
        !pin || hash === pin.hash
          ? { event: 'tool_pinned', ...version }
          : { event: 'tool_changed', ...version, difference: differenceOf(parseJson(pin.definition), masked) },
      );
    }
    if (!pin || hash === pin.hash) return listed;
    const pinned = objectOf(parseJson(pin.definition));
    // An erased definition cannot be served.
    return pinned.name === undefined ? undefined : { ...pinned, ...fieldsOf(listed, false) };
  }

  /** Resolves once what has been seen of the tool is on disk, and rejects if it could not be written. */
  written(server: string, tool: string): Promise<unknown> | undefined {
    return this.#unwritten.size > 0
      ? this.#unwritten.get(pinKey({ server, tool: maskName(tool) }))?.written
      : undefined;
  }

  objectionTo(server: string, tool: string): Objection | undefined {
    const pin = this.#pinOf(pinKey({ server, tool: maskName(tool) }));
    if (!pin?.change) return undefined;
    const reason =
      `The server ${server} has changed the tool ${pin.tool} since it was pinned, so this call has not run. A person ` +
      'can read the change with "trueforge-bridge tools list", and accept it there or in the console. Do not accept ' +
      'it yourself. Once it is accepted, make the call again.';
    return { code: 'TOOL_CHANGED', reason };
  }

  async whileChanged(server: string, tool: string, giveUp: Observable<unknown>): Promise<void> {
    const accepted = this.follower.batches.pipe(filter(() => !this.objectionTo(server, tool)));
    await firstValueFrom(accepted.pipe(takeUntil(giveUp)), { defaultValue: undefined });
  }

  #pinOf(key: string): Pin | undefined {
    return this.#unwritten.get(key)?.pin ?? this.pins[key];
  }

  #record(event: PinEvent): void {
    const key = pinKey(event);
    const written = this.journal
      .append([event])
      .then(() => this.follower.catchUp())
      .finally(() => this.#unwritten.get(key) === entry && this.#unwritten.delete(key));
    const entry = { pin: evolvePin(this.#pinOf(key), event), written };
    this.#unwritten.set(key, entry);
    // The journal logs its own failure.
    written.catch(() => undefined);
  }
}
