import type { SelectQueryBuilder } from 'kysely';
import type { Entry } from '../../../journal/journal.js';
import type { Trace } from '../../../journal/proxy-events.js';
import type { Store } from '../../../journal/store/open.js';
import type { Finding, IncidentType, Severity } from '../finding.js';
import { type Incident, type IncidentList, incidentOf, type Resolution, type Status } from '../incident.js';
import { DEFAULT_LIMITS, type DetectorLimits } from '../limits.js';
import { scoreTrace, type TraceScore } from '../trace-score.js';
import type { TrustScore } from '../trust.js';
import { readTable } from './saved-memory.js';
import { type Db, type IncidentRow, keyText, readCursor, type Tables, tablesOf } from './tables.js';

export interface IncidentFilter {
  readonly type?: IncidentType;
  readonly status?: Status;
  /** False finds those that a person resolved and those that resolved themselves. */
  readonly open?: boolean;
  readonly severity?: Severity;
  readonly session?: string;
  readonly since?: Date;
  readonly until?: Date;
}

export type ScoredTrace = Trace & TraceScore & { readonly seq: number };

const PAGE_SIZE = 250;
const UNRESOLVED = { resolution_status: 'OPEN', resolved_by: null, resolved_at: null, resolution_note: null } as const;

const fromRow = ({ number, finding, resolution }: IncidentRow): Incident =>
  incidentOf(JSON.parse(finding) as Finding, number, resolution ? (JSON.parse(resolution) as Resolution) : UNRESOLVED);

/** Reads what has been derived from the journal so far. Any process may. */
export class Findings {
  constructor(readonly db: Db) {}

  /** Newest first. `page` counts from 1. */
  async list(filter: IncidentFilter, { page, limit }: { page: number; limit: number }): Promise<IncidentList> {
    const matching = this.#matching(filter);
    const { total } = await matching.select(({ fn }) => fn.countAll().as('total')).executeTakeFirstOrThrow();
    const numbers = matching
      .select('number')
      .orderBy('number', 'desc')
      .limit(limit)
      .offset((page - 1) * limit);
    const rows = await this.#matching({})
      .selectAll()
      .where('number', 'in', numbers)
      .orderBy('number', 'desc')
      .execute();
    return { data: rows.map(fromRow), meta: { total: Number(total), page, limit }, listProperty: 'data' };
  }

  /** Oldest first, in flat memory. `after` is an incident's `number`. */
  async *incidents({ after = 0, ...filter }: IncidentFilter & { after?: number } = {}): AsyncGenerator<Incident> {
    for (;;) {
      const query = this.#matching(filter).selectAll().where('number', '>', after);
      const rows = await query.orderBy('number').limit(PAGE_SIZE).execute();
      yield* rows.map(fromRow);
      const last = rows[PAGE_SIZE - 1];
      if (!last) return;
      after = last.number;
    }
  }

  async incident(id: string): Promise<Incident | undefined> {
    if (!/^\w+$/.test(id)) return undefined;
    const row = await this.#matching({}).selectAll().where('id', '=', id).orderBy('number').executeTakeFirst();
    return row && fromRow(row);
  }

  /** Lowest first, to two decimals. */
  async trustScores(): Promise<TrustScore[]> {
    return (await readTable<TrustScore>(this.db, 'trust'))
      .map(({ value }) => value)
      .map((trust) => ({ ...trust, currentScore: Math.round(trust.currentScore * 100) / 100 }))
      .sort((a, b) => a.currentScore - b.currentScore || (a.userId < b.userId ? -1 : 1));
  }

  /** The last entry that has been taken in. What is said of a trace up to there never changes. */
  async seq(): Promise<number> {
    return (await readCursor(this.db)).seq;
  }

  async limits(): Promise<DetectorLimits> {
    const [saved] = await readTable<DetectorLimits>(this.db, 'limits');
    return saved?.value ?? DEFAULT_LIMITS;
  }

  /** The traces among a page of entries, in the same order, each with its score. It takes one query. */
  async scored(entries: readonly Entry[]): Promise<ScoredTrace[]> {
    const traces = entries.flatMap(({ seq, event }) => (event.event === 'trace' ? [{ seq, trace: event }] : []));
    if (traces.length === 0) return [];
    const seqs = traces.map(({ seq }) => seq);
    const rows = await this.db.selectFrom('findings_1_waste').selectAll().where('seq', 'in', seqs).execute();
    const marks = new Map(rows.map((row) => [row.seq, row]));
    return traces.map(({ seq, trace }) => ({ seq, ...trace, ...scoreTrace(trace, marks.get(seq)) }));
  }

  #matching(filter: IncidentFilter): SelectQueryBuilder<Tables, 'findings_1_incidents', object> {
    const { type, status, open, severity, session, since, until } = filter;
    let query = this.db.selectFrom('findings_1_incidents');
    if (type) query = query.where('type', '=', type);
    if (status) query = query.where('resolution_status', '=', status);
    if (open !== undefined) query = query.where('resolution_status', open ? '=' : '!=', 'OPEN');
    if (severity) query = query.where('severity', '=', severity);
    if (session !== undefined) query = query.where('session', '=', keyText(session));
    if (since) query = query.where('at', '>=', since.getTime());
    if (until) query = query.where('at', '<=', until.getTime());
    return query;
  }
}

/** For a running service, whose singleton job keeps the tables up to date with the journal. */
export const openFindings = async (store: Store): Promise<Findings> => new Findings(await tablesOf(store));
