import type { Entry, JournalReader } from '../../../journal/journal.js';
import { derive, type Derived, SOURCES } from '../derive.js';
import type { Finding } from '../finding.js';
import type { Memory } from '../memory.js';
import { idleSession } from '../sessions.js';
import { changesTo, inChunks, loadMemory } from './saved-memory.js';
import { clearTables, type Db, type IncidentRow, keyText, lastErasure, markResolved, readCursor } from './tables.js';

/** Bounds both the time that a save holds the write lock and the work that a crash loses. */
const ENTRIES_PER_SAVE = 4000;

/** Another process has written the tables, so this writer's memory is out of date. Load a new one. */
export class Overtaken extends Error {}

const rowOf = (finding: Finding, number: number): IncidentRow => ({
  number,
  id: finding.finding_id,
  type: finding.type,
  severity: finding.severity,
  resolution_status: 'OPEN',
  at: Date.parse(finding.at),
  session: keyText(finding.session_id),
  finding: JSON.stringify(finding),
  resolution: null,
});

/** Folds the journal into the tables. Each save moves the cursor with it, so nothing counts twice. After any error, drop it. */
export class FindingsWriter {
  #seq: number;
  #unsaved: Derived[] = [];

  private constructor(
    private readonly journal: JournalReader,
    private readonly db: Db,
    private readonly memory: Memory,
    private readonly erasure: string | undefined,
    /** What the tables hold. */
    public saved: { readonly seq: number; readonly incidents: number },
  ) {
    this.#seq = saved.seq;
  }

  static async load(journal: JournalReader, db: Db): Promise<FindingsWriter> {
    for (;;) {
      const cursor = await readCursor(db);
      // Tables that are ahead of the journal tell of entries that are no longer there.
      if (cursor.seq > ((await journal.head())?.seq ?? 0)) await clearTables(db);
      const erasure = await lastErasure(db);
      const memory = await loadMemory(db);
      if ((await readCursor(db)).seq === cursor.seq) return new FindingsWriter(journal, db, memory, erasure, cursor);
    }
  }

  /** Whether a reader would see something new after a save, apart from trust. */
  get hasNews(): boolean {
    return this.#unsaved.length > 0;
  }

  hasIdleSession(now: number): boolean {
    return idleSession(this.memory, now) !== undefined;
  }

  /** Takes in the journal up to `seq`. Entries that are `buffered` need not be read back. */
  async advance(seq: number, buffered: readonly Entry[] = [], onProgress?: (seq: number) => void): Promise<void> {
    if (seq <= this.#seq) return;
    const first = buffered[0]?.seq ?? Infinity;
    const areEnough = first <= this.#seq + 1 && first + buffered.length - 1 === seq && buffered.at(-1)?.seq === seq;
    if (areEnough) for (const entry of buffered) this.#take(entry);
    else {
      for await (const entry of this.journal.read({ afterSeq: this.#seq, events: SOURCES })) {
        this.#take(entry);
        if (!this.#isFull()) continue;
        await this.save();
        onProgress?.(this.#seq);
      }
    }
    this.#seq = Math.max(this.#seq, seq);
    if (this.#isFull()) await this.save();
  }

  async save(): Promise<void> {
    const { saved } = this;
    if (this.#seq === saved.seq) return;
    const derived = this.#unsaved.splice(0);
    const incidents = derived
      .filter((each) => each.event === 'finding')
      .map((each, index) => rowOf(each, saved.incidents + index + 1));
    const waste = derived.filter((each) => each.event === 'waste').map(({ event, ...row }) => row);
    const cursor = { seq: this.#seq, incidents: saved.incidents + incidents.length };
    const saveMemory = changesTo(this.memory);

    await this.db.transaction().execute(async (transaction) => {
      if ((await readCursor(transaction)).seq !== saved.seq) throw new Overtaken();
      if ((await lastErasure(transaction)) !== this.erasure) throw new Overtaken();
      for (const rows of inChunks(incidents))
        await transaction.insertInto('findings_1_incidents').values(rows).execute();
      for (const rows of inChunks(waste)) await transaction.insertInto('findings_1_waste').values(rows).execute();
      for (const each of derived) if (each.event === 'resolved') await markResolved(transaction, each);
      await saveMemory(transaction);
      await transaction.updateTable('findings_1_cursor').set(cursor).execute();
    });
    this.saved = cursor;
  }

  #take(entry: Entry): void {
    if (entry.seq <= this.#seq) return;
    this.#seq = entry.seq;
    this.#unsaved.push(...derive(this.memory, entry));
  }

  #isFull(): boolean {
    return this.#seq - this.saved.seq >= ENTRIES_PER_SAVE;
  }
}
