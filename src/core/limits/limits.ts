import { randomBytes } from 'node:crypto';
import { defer, type Observable, of } from 'rxjs';
import type { JournalReader, Snapshot } from '../../journal/journal.js';
import type { SessionLog } from '../sessions/session-log.js';
import { emptyLedger, evolveLedger, type LedgerEvent, type LimitLedger, limitsFold } from './ledger.js';

/** Reads something else under the same lock. */
type Read = (reader: JournalReader) => Promise<unknown>;

/** Where the counts of all sessions are kept. */
export interface Limits {
  /** Hides `per` values, which may be personal or secret. */
  readonly key: Buffer;
  /** It may lag behind other processes, and is absent until it has loaded. No allow may rest on it. */
  readonly ledger: LimitLedger | undefined;
  /** Runs `work` on the counts as they stand. Nobody else adds to them before what it records in `log` does. */
  exclusively<T>(work: (ledger: LimitLedger) => T, log: SessionLog, alsoRead?: Read): Observable<T>;
}

/** The counts of one process alone. Its owner passes each event to `note`. */
export class MemoryLimits implements Limits {
  readonly key = randomBytes(32);
  readonly ledger = emptyLedger();

  /** False until some call has been counted. Till then, only an event with charges changes anything. */
  get isInUse(): boolean {
    return this.ledger.serial > 0;
  }

  note(event: LedgerEvent): void {
    evolveLedger(this.ledger, event);
  }

  exclusively<T>(work: (ledger: LimitLedger) => T): Observable<T> {
    return defer(() => of(work(this.ledger)));
  }
}

type View = { -readonly [Field in keyof Snapshot<LimitLedger>]: Snapshot<LimitLedger>[Field] };

/** The counts of every process on a store. A call is checked and recorded under the journal's lock, so the first one wins. */
export class JournalLimits implements Limits {
  #view: View | undefined;

  constructor(
    /** Gives the one view that follows the journal. It is not asked for until some rule is a limit. */
    private readonly viewOf: (fold: typeof limitsFold) => Promise<Snapshot<LimitLedger>>,
    readonly key: Buffer,
  ) {}

  get ledger(): LimitLedger | undefined {
    return this.#view?.state;
  }

  async load(): Promise<View> {
    return (this.#view ??= await this.viewOf(limitsFold));
  }

  exclusively<T>(work: (ledger: LimitLedger) => T, log: SessionLog, alsoRead?: Read): Observable<T> {
    const read: Read = (reader) => catchUp(this.#view!, reader).then(() => alsoRead?.(reader));
    return defer(() => log.exclusively(read, () => work(this.#view!.state), this.load()));
  }
}

/** The follower moves the view too, also during the read, and each skips what the other has folded in. */
async function catchUp(view: View, reader: JournalReader): Promise<void> {
  for await (const entry of reader.read({ afterSeq: view.seq, events: limitsFold.events })) {
    if (entry.seq <= view.seq) continue;
    limitsFold.evolve(view.state, entry);
    view.seq = entry.seq;
  }
}
