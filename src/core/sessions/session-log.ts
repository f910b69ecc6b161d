import { ERASED } from '../../journal/erasure/fields.js';
import { callKey, type JournalEvent, type Source } from '../../journal/events.js';
import type { Journal, JournalReader, Snapshot } from '../../journal/journal.js';
import type { Caller } from '../call.js';
import { evolve, forgetOldCalls, initialState, type SessionState } from './session-state.js';

/** A saved state is renewed once this many entries lie after it. */
const SNAPSHOT_EVERY = 200;
export const TRIM_EVERY = 2000;
/** The longest that a deferred event waits for another to share a commit with. */
const DEFERRED_MS = 20;

type Kinds = readonly JournalEvent['event'][];

/**
 * One session's state, and the way to add to it. The state moves at once, so that the next call of a batch sees the
 * last one and all of them share a commit. Nothing may act on it before `committed` resolves.
 */
export class SessionLog {
  readonly #own = new WeakSet<JournalEvent>();
  #written: Promise<unknown> = Promise.resolve();
  readonly #deferred: JournalEvent[] = [];
  #timer: NodeJS.Timeout | undefined;
  #collected: JournalEvent[] | undefined;

  constructor(
    readonly state: SessionState,
    /** It may refuse a writer that has lost its lease or its claim, so everything about the session goes through it. */
    readonly journal: Pick<Journal, 'append' | 'appendExclusively'>,
    /** These are written just ahead of the next other event, or once `committed` is called, which saves a flush. */
    private readonly deferrable: Kinds = [],
  ) {}

  record(event: JournalEvent): void {
    this.adopt(event);
    if (this.#collected) this.#collected.push(event);
    else if (this.deferrable.includes(event.event)) {
      this.#deferred.push(event);
      this.#timer ??= setTimeout(() => this.writeDeferred(), DEFERRED_MS);
    } else {
      this.writeDeferred();
      this.#await(this.journal.append([event]));
    }
  }

  /** Runs `read` and then `work` under the journal's lock, and writes what `work` records before anyone else can write. */
  exclusively<T>(
    read: (reader: JournalReader) => Promise<unknown>,
    work: () => T,
    ready?: Promise<unknown>,
  ): Promise<T> {
    this.writeDeferred();
    let result!: T;
    const decide = async (reader: JournalReader): Promise<JournalEvent[]> => {
      await read(reader);
      const events: JournalEvent[] = (this.#collected = []);
      try {
        result = work();
      } finally {
        this.#collected = undefined;
      }
      return events;
    };
    const committed = Promise.resolve(ready).then(() => this.journal.appendExclusively(decide));
    this.#await(committed);
    return committed.then(() => result);
  }

  #await(write: Promise<unknown>): void {
    this.#written = Promise.all([this.#written, write]).then(() => undefined);
    // The failure is reported to whoever asks for `committed`.
    this.#written.catch(() => undefined);
  }

  /** Folds in an event that has reached the journal some other way. */
  adopt(event: JournalEvent): void {
    evolve(this.state, event);
    this.#own.add(event);
  }

  includes(event: JournalEvent): boolean {
    return this.#own.has(event);
  }

  /** Rejects for good once a write has failed, as the state is then ahead of the journal and must be loaded again. */
  committed(): Promise<unknown> {
    this.writeDeferred();
    return this.#written;
  }

  writeDeferred(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#deferred.length > 0) this.#await(this.journal.append(this.#deferred.splice(0)));
  }
}

/** Adapters of one family share their sessions. */
const FAMILIES: Partial<Record<Source, string>> = {
  proxy: 'proxy',
  mcp: 'agents',
  api: 'agents',
  hook: 'agents',
  library: 'agents',
};

const familyOf = (source: Source): string => FAMILIES[source] ?? 'trueforge';

/**
 * A client of any adapter but TrueForge's may name any session. So its session is its own, apart from TrueForge's by that
 * id and from those of other workspaces and members. Version 0.1.0 stored no workspace, and its calls count in each.
 */
export function belongs(event: JournalEvent, { source, workspace, member }: Caller): boolean {
  const isNamedByClient = source in FAMILIES;
  if (event.event !== 'verdict' && event.event !== 'observed') return !isNamedByClient || event.event === 'finished';
  if (familyOf(event.source) !== familyOf(source)) return false;
  return !isNamedByClient || ([member, ERASED].includes(event.member) && (event.workspace ?? workspace) === workspace);
}

/** Tells apart the sessions that share an id. */
export const scopeOf = ({ source, workspace, member }: Pick<Caller, 'source' | 'workspace' | 'member'>): string =>
  source in FAMILIES ? `${JSON.stringify([workspace, member])}/` : '';

/** The number is that of `SessionState`'s shape. After a change to it, old snapshots are ignored and rebuilt. */
export const snapshotName = (caller: Caller): string =>
  `session/4/${familyOf(caller.source)}/${scopeOf(caller)}${caller.sessionId}`;

/** A call whose member has been erased may be anyone's. So it counts for all who use its session's id, and is nobody's prerequisite. */
export function evolveFor(caller: Caller, state: SessionState, event: JournalEvent): void {
  if (!belongs(event, caller)) return;
  const isAnyones =
    event.event === 'finished' && event.ran && scopeOf(caller) && state.open[callKey(event)]?.member === ERASED;
  evolve(state, isAnyones ? { ...event, ran: null } : event);
}

/** A session that was erased and then archived was carried over under no member's name. */
export async function stateOf(
  caller: Caller,
  load: (name: string) => Promise<Snapshot<SessionState> | undefined>,
): Promise<Snapshot<SessionState> | undefined> {
  const [name, erasedName] = [snapshotName(caller), snapshotName({ ...caller, member: ERASED })];
  return (await load(name)) ?? (caller.member === undefined || erasedName === name ? undefined : load(erasedName));
}

/** An agent need not report outcomes, and may keep one session for ever. */
function trim({ source }: Caller, state: SessionState): void {
  if (familyOf(source) === 'agents') forgetOldCalls(state);
}

export function saveState(journal: Journal, caller: Caller, snapshot: Snapshot<SessionState>): Promise<void> {
  trim(caller, snapshot.state);
  return journal.saveSnapshot(snapshotName(caller), snapshot);
}

export async function loadSessionLog(journal: Journal, caller: Caller, deferrable?: Kinds): Promise<SessionLog> {
  const { sessionId } = caller;
  const saved = await stateOf(caller, (each) => journal.loadSnapshot(each));
  const state = saved?.state ?? initialState();
  let seq = saved?.seq ?? 0;
  let folded = 0;
  for await (const entry of journal.read({ sessionId, afterSeq: seq })) {
    evolveFor(caller, state, entry.event);
    seq = entry.seq;
    if (++folded % TRIM_EVERY === 0) trim(caller, state);
  }
  if (folded >= SNAPSHOT_EVERY) await saveState(journal, caller, { seq, state });
  return new SessionLog(state, journal, deferrable);
}
