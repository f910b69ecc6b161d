import { z } from 'zod';
import { UserError } from '../../util/errors.js';
import { isObject } from '../../policy/call.js';
import { parseJson } from '../../util/json.js';
import type { JournalEvent } from '../events.js';
import { CURSOR } from '../journal.js';
import { GENESIS, link, type Tip, unlinkedRow } from './chain.js';
import { checksumOf, EXPORT_FORMAT } from './export.js';
import { type EntryRow, refuseNewerFormat } from './schema.js';
import type { NamedSnapshot } from './snapshots.js';

const header = z.object({ format: z.literal(EXPORT_FORMAT), version: z.int().positive() });
const entry = z.object({
  seq: z.int(),
  version: z.int().positive(),
  hash: z.string(),
  event: z.custom<JournalEvent>(
    (event) => isObject(event) && typeof event.event === 'string' && Date.parse(event.at as string) >= 0,
  ),
});
const ending = z.object({
  entries: z.int(),
  head: z.string(),
  cursors: z.array(z.object({ name: z.string().startsWith(CURSOR), seq: z.int().nonnegative(), state: z.json() })),
  checksum: z.string(),
});

/** Undefined for an event nested too deeply to have been written. */
function rowAfter(tip: Tip, { event, version }: z.infer<typeof entry>): EntryRow | undefined {
  try {
    return link(tip, unlinkedRow(event, version));
  } catch {
    return undefined;
  }
}

/** Checks an export, a line at a time. No message quotes it. */
export class ExportFile {
  tip: Tip = GENESIS;
  #line = 0;
  #begun = false;
  #cursors: NamedSnapshot[] | undefined;

  constructor(private readonly name: string) {}

  /** The row, if the line is an entry's. */
  take(line: string): EntryRow | undefined {
    this.#line++;
    if (line.trim() === '') return undefined;
    const value = parseJson(line);
    if (this.#cursors) throw this.#fault('there is more after the last line. Import one export at a time.');
    if (!this.#begun) this.#begin(value);
    else if (isObject(value) && 'checksum' in value) this.#end(value);
    else return this.#entry(value);
    return undefined;
  }

  /** The consumers' cursors, once the file has proved whole. */
  finish(): NamedSnapshot[] {
    if (this.#cursors) return this.#cursors;
    if (!this.#begun) throw new UserError(`${this.name} is empty. Name a file that "trueforge-bridge export" wrote.`);
    throw new UserError(`${this.name} is cut short after entry ${this.tip.seq}. Copy or export it again.`);
  }

  #begin(value: unknown): void {
    const { data } = header.safeParse(value);
    if (!data)
      throw this.#fault('this is no export. Give the UTF-8 text that "trueforge-bridge export" wrote, unpacked.');
    refuseNewerFormat(data.version);
    this.#begun = true;
  }

  #entry(value: unknown): EntryRow {
    const seq = this.tip.seq + 1;
    const { data } = entry.safeParse(value);
    if (!data) throw this.#fault(`entry ${seq} is cut short or altered. Copy or export it again.`);
    if (data.seq !== seq) throw this.#fault(`entry ${seq} is missing or out of order. Copy or export it again.`);
    refuseNewerFormat(data.version);
    const row = rowAfter(this.tip, data);
    if (row?.hash !== data.hash) throw this.#fault(`entry ${seq} was altered. Copy or export it again.`);
    this.tip = row;
    return row;
  }

  #end(value: unknown): void {
    const { data } = ending.safeParse(value);
    const { seq, hash } = this.tip;
    if (data && data.entries > seq) throw this.#fault(`entry ${seq + 1} is missing. Copy or export it again.`);
    if (data?.entries !== seq || data.head !== hash || data.checksum !== checksumOf(hash, data.cursors)) {
      throw this.#fault('the last line was altered. Copy or export it again.');
    }
    this.#cursors = data.cursors;
  }

  #fault(what: string): UserError {
    return new UserError(`${this.name}:${this.#line}: ${what}`);
  }
}
