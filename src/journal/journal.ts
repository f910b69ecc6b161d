import type { Decision } from '../policy/judgement.js';
import type { JournalEvent } from './events.js';

export interface Entry {
  /** Counts from 1, with no gaps. */
  readonly seq: number;
  /** Hex SHA-256 over this entry and the hash before it. */
  readonly hash: string;
  readonly event: JournalEvent;
}

export interface EntryFilter {
  readonly afterSeq?: number;
  readonly beforeSeq?: number;
  readonly events?: readonly JournalEvent['event'][];
  readonly sessionId?: string;
  /** The plain or the qualified name. */
  readonly tool?: string;
  readonly decision?: Decision;
  /** Text anywhere in the event, in any case. */
  readonly contains?: string;
  readonly since?: Date;
  readonly until?: Date;
}

/** A fold's state as of one entry. It only saves work: the entries can always rebuild it. */
export interface Snapshot<State> {
  readonly seq: number;
  readonly state: State;
}

/** Starts the name of a snapshot that says how far something has been sent. No entry can rebuild one, so exports carry them. */
export const CURSOR = 'cursor/';

/** Part of a list, newest first. It may be short and still have a `next`, as the work for one page is bounded. */
export interface Page {
  readonly entries: readonly Entry[];
  /** The `beforeSeq` of the next page. Absent at the end. */
  readonly next?: number;
}

export interface PageRequest {
  readonly beforeSeq?: number;
  readonly limit: number;
  /** A further test, for what the store cannot look up. */
  readonly where?: (event: JournalEvent) => boolean;
}

export interface JournalReader {
  /** Matching entries, oldest first, in flat memory. */
  read(filter?: EntryFilter): AsyncIterable<Entry>;
  head(): Promise<Entry | undefined>;
}

export interface BatchReader extends JournalReader {
  /** What `read` gives, in batches of at most 250 entries and a few megabytes. */
  readBatches(filter: EntryFilter): AsyncIterable<Entry[]>;
  /** The cheapest way to learn whether anything is new. */
  headSeq(): Promise<number>;
}

/** A condition on an append, checked as it commits. */
export interface Precondition {
  /** The events that could break it. */
  readonly events: readonly JournalEvent['event'][];
  /** The last entry that the writer knows of. */
  seq(): number;
  /** `unseen` are the events of those kinds that come after that entry. */
  holds(unseen: readonly JournalEvent[]): boolean;
}

/** An append was refused, because its precondition no longer held. */
export class ConflictError extends Error {
  constructor() {
    super('Another writer was first.');
  }
}

export interface Journal extends JournalReader {
  /** Resolves once the events are on disk, all or none. Appends made in one tick share a commit, in order. */
  append(events: readonly JournalEvent[], precondition?: Precondition): Promise<void>;
  /** Appends what `decide` returns, with no entry from any process between what it read and that. It must read through `reader` alone. */
  appendExclusively(
    decide: (reader: JournalReader) => Promise<readonly JournalEvent[]>,
    precondition?: Precondition,
  ): Promise<void>;
  page(filter: EntryFilter, at: PageRequest): Promise<Page>;
  loadSnapshot<State>(name: string): Promise<Snapshot<State> | undefined>;
  saveSnapshot<State>(name: string, snapshot: Snapshot<State>): Promise<void>;
}
