import { z } from 'zod';
import { isObject } from '../../policy/call.js';
import { UserError } from '../../util/errors.js';
import { parseJson, stringifyJson } from '../../util/json.js';
import type { JournalEvent } from '../events.js';
import { CURSOR } from '../journal.js';
import type { Archive, Erasure } from '../retention-events.js';
import { PublicKeys } from '../signing/public-keys.js';
import { CarriedHash, type CarriedState } from './carried.js';
import { ChainCheck } from './chain-check.js';
import { GENESIS, type Row, rowOf, SALT, type Tip } from './chain.js';
import { checksumOf, EXPORT_FORMAT } from './export.js';
import { refuseNewerFormat } from './schema.js';
import type { NamedSnapshot } from './snapshots.js';

const digest = z.string().regex(/^[\da-f]{64}$/);
const header = z.object({
  format: z.literal(EXPORT_FORMAT),
  version: z.int().positive(),
  after: z.object({ seq: z.int().nonnegative(), hash: digest, latest_at: z.int() }).default(GENESIS),
  /** Only an archive has this. The keys' own entries stay in the store. */
  archive: z.object({ earlier_keys: z.array(z.string()), public_keys: z.array(z.string()) }).optional(),
});
const entry = z.object({
  seq: z.int(),
  version: z.int().positive(),
  hash: digest,
  salt: z.string().regex(SALT).default(''),
  event: z.custom<JournalEvent>(
    (event) => isObject(event) && typeof event.event === 'string' && Date.parse(event.at as string) >= 0,
  ),
});
const carriedState = z.object({ carried: z.string().min(1), state: z.unknown().nonoptional() });
const later = z.looseObject({
  event: z.literal('erasure'),
  entries: z.array(z.object({ seq: z.int(), hash: digest })),
});
const ending = z.object({
  entries: z.int(),
  head: z.string(),
  cursors: z.array(z.object({ name: z.string().startsWith(CURSOR), seq: z.int().nonnegative(), state: z.json() })),
  checksum: z.string(),
});

const AGAIN = 'Copy or export it again.';

/** Undefined for a value nested too deeply to have been written. */
function jsonOf(value: unknown): string | undefined {
  try {
    return stringifyJson(value);
  } catch {
    return undefined;
  }
}

/** Checks an export or an archive, a line at a time. No message quotes it. */
export class ExportFile {
  /** The entry that the file's chain follows. */
  after: Tip = GENESIS;
  isArchive = false;
  check = new ChainCheck();
  /** The carried states that have been read. Whoever stores them takes them out. */
  readonly states: CarriedState[] = [];
  readonly laterRecords: Erasure[] = [];
  readonly archives: Archive[] = [];
  #carried = new CarriedHash(GENESIS);
  #lastCarried = GENESIS;
  #line = 0;
  #begun = false;
  #cursors: NamedSnapshot[] | undefined;

  /** `onEntry` is shown each entry of the file's chain, once it is known to link. */
  constructor(
    private readonly name: string,
    private readonly onEntry?: (row: Row, event: JournalEvent) => void,
  ) {}

  get tip(): Tip {
    return this.check.tip;
  }

  /** The row, if the line is an entry's. */
  take(line: string): Row | undefined {
    this.#line++;
    if (line.trim() === '') return undefined;
    const value = parseJson(line);
    const has = (key: string): boolean => isObject(value) && key in value;
    if (this.#cursors) throw this.#fault('there is more after the last line. Give one export at a time.');
    if (!this.#begun) this.#begin(value);
    else if (has('checksum')) this.#end(value);
    else if (has('carried')) this.#state(value);
    else if (has('later')) this.#later((value as { later: unknown }).later);
    else return this.#entry(value);
    return undefined;
  }

  /** The consumers' cursors, once the file has proved whole. */
  finish(): NamedSnapshot[] {
    if (this.#cursors) return this.#cursors;
    if (!this.#begun) throw new UserError(`${this.name} is empty. Name a file that "trueforge-bridge export" wrote.`);
    throw new UserError(`${this.name} is cut short after entry ${this.tip.seq}. ${AGAIN}`);
  }

  #begin(value: unknown): void {
    const { version } = isObject(value) && value.format === EXPORT_FORMAT ? value : { version: undefined };
    if (typeof version === 'number') refuseNewerFormat(version);
    const { data } = header.safeParse(value);
    if (!data)
      throw this.#fault('this is no export. Give the UTF-8 text that "trueforge-bridge export" wrote, unpacked.');
    this.after = data.after;
    this.isArchive = data.archive !== undefined;
    this.check = new ChainCheck(data.after, new PublicKeys(data.archive?.earlier_keys));
    this.check.laterKeys = data.archive?.public_keys ?? [];
    this.#carried = new CarriedHash(data.after);
    this.#begun = true;
  }

  #state(value: unknown): void {
    const { data } = carriedState.safeParse(value);
    const state = data && this.#mayCarry() ? jsonOf(data.state) : undefined;
    if (!data || state === undefined) throw this.#fault(`this line was altered. ${AGAIN}`);
    this.states.push({ name: data.carried, state });
    this.#carried.addState({ name: data.carried, state });
  }

  #later(record: unknown): void {
    if (!later.safeParse(record).success || !jsonOf(record)) throw this.#fault(`this line was altered. ${AGAIN}`);
    this.check.takeRecord(record as Erasure);
    this.laterRecords.push(record as Erasure);
  }

  #mayCarry(): boolean {
    return !this.isArchive && this.after.seq > 0 && this.tip === this.after;
  }

  #entry(value: unknown): Row {
    const seq = this.tip.seq + 1;
    const { data } = entry.safeParse(value);
    if (!data) throw this.#fault(`entry ${seq} is cut short or altered. ${AGAIN}`);
    refuseNewerFormat(data.version);
    const { event } = data;
    const link = { ...data, body: jsonOf(event) ?? '' };
    if (this.#mayCarry() && data.seq > this.#lastCarried.seq && data.seq < seq) {
      this.#carried.addEntry(link);
      this.check.keys.see(event);
      return (this.#lastCarried = rowOf(link, event, this.#lastCarried.latest_at));
    }
    if (data.seq !== seq) throw this.#fault(`entry ${seq} is missing or out of order. ${AGAIN}`);
    const row = this.check.take(link, event);
    if (!row) throw this.#fault(`entry ${seq} was altered. ${AGAIN}`);
    if (event.event === 'archive') this.archives.push(event);
    this.onEntry?.(row, event);
    return row;
  }

  #end(value: unknown): void {
    const { data } = ending.safeParse(value);
    const { seq, hash } = this.tip;
    if (data && data.entries > seq) throw this.#fault(`entry ${seq + 1} is missing. ${AGAIN}`);
    if (data?.entries !== seq || data.head !== hash || data.checksum !== checksumOf(hash, data.cursors)) {
      throw this.#fault(`the last line was altered. ${AGAIN}`);
    }
    const { unlisted, carried } = this.check;
    if (unlisted) throw this.#fault(`entry ${unlisted.seq} was altered: no erasure lists it as it is. ${AGAIN}`);
    if (!this.isArchive && this.after.seq > 0 && carried.get(this.after.seq) !== this.#carried.digest()) {
      throw this.#fault(`what it carries over from archived entries was altered. ${AGAIN}`);
    }
    this.#cursors = data.cursors;
  }

  #fault(what: string): UserError {
    return new UserError(`${this.name}:${this.#line}: ${what}`);
  }
}
