import type { Journal } from '../../journal/journal.js';
import type { Trace } from '../../journal/proxy-events.js';

/** A commit costs as much as several requests, so under load traces share one. A crash can lose this much of them. */
const GATHER_MS = 50;
const RETRY_MS = 1000;
const MOST_WAITING = 50_000;
/** Anybody who can reach the port can send a bad key, and must not be able to fill the disk that way. */
const BAD_KEYS_A_MINUTE = 60;

/** Appends traces, after their replies have gone. They hold spend, so they outlast a journal that is down for a while. */
export class TraceWriter {
  #waiting: Trace[] = [];
  #timer: NodeJS.Timeout | undefined;
  #written: Promise<void> = Promise.resolve();
  /** Their append failed, which on PostgreSQL does not prove that its commit did. */
  readonly #doubted = new WeakSet<Trace>();
  #badKeys = { minute: 0, count: 0 };

  constructor(private readonly journal: Pick<Journal, 'append' | 'read'>) {}

  write(trace: Trace): void {
    const isBadKey = trace.status === 401 && trace.attempts === 0;
    if ((isBadKey && !this.#hasRoomForBadKey()) || this.#waiting.length >= MOST_WAITING) return;
    this.#waiting.push(trace);
    if (!this.#timer) void this.flush();
  }

  flush(): Promise<void> {
    const traces = this.#waiting;
    this.#waiting = [];
    this.#timer = undefined;
    if (traces.length === 0) return this.#written;
    this.#flushIn(GATHER_MS);
    return (this.#written = this.#append(traces).catch(() => {
      for (const trace of traces) this.#doubted.add(trace);
      this.#waiting = [...traces, ...this.#waiting];
      this.#flushIn(RETRY_MS);
    }));
  }

  /** A trace that was written twice would be charged twice. */
  async #append(traces: readonly Trace[]): Promise<void> {
    const unwritten = new Map(traces.map((trace) => [trace.traceId, trace]));
    const [earliest] = traces.flatMap((trace) => (this.#doubted.has(trace) ? trace.at : [])).sort();
    if (earliest) {
      for await (const { event } of this.journal.read({ events: ['trace'], since: new Date(earliest) })) {
        if (event.event === 'trace') unwritten.delete(event.traceId);
      }
    }
    await this.journal.append([...unwritten.values()]);
  }

  #flushIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.flush(), ms);
  }

  #hasRoomForBadKey(): boolean {
    const minute = Math.floor(Date.now() / 60_000);
    if (this.#badKeys.minute !== minute) this.#badKeys = { minute, count: 0 };
    return ++this.#badKeys.count <= BAD_KEYS_A_MINUTE;
  }
}
