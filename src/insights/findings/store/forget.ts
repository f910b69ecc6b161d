import { setImmediate as nextTick } from 'node:timers/promises';
import type { Eraser } from '../../../journal/erasure/eraser.js';
import { ERASED } from '../../../journal/erasure/fields.js';
import { leaveRoom } from '../../../journal/store/pace.js';
import type { Finding } from '../finding.js';
import type { Resolution } from '../incident.js';
import { inChunks, readTable } from './saved-memory.js';
import { type Db, type IncidentRow, keyText, noteErasure } from './tables.js';

const PAGE_SIZE = 250;
const SEQS_PER_DELETE = 20_000;
const REMEMBERED = ['sessions', 'trust', 'calls', 'inputs', 'runs', 'reported', 'troubles'] as const;

export interface ErasedEntries {
  readonly selected: ReadonlySet<number>;
  readonly sessions: ReadonlySet<string>;
}

/** The detectors remember hashes of arguments, and reasons. They begin anew with each session that is touched. */
async function eraseMemory(db: Db, eraser: Eraser, { sessions }: ErasedEntries): Promise<void> {
  const doomed: { shelf: string; keys: string[] }[] = [];
  for (const shelf of REMEMBERED) {
    const isOfErased = (key: string): boolean =>
      shelf === 'sessions'
        ? key.startsWith('member ') || sessions.has(key.slice('session '.length))
        : shelf === 'reported';
    const items = (await readTable(db, shelf)).filter(
      ({ key, value }) => (sessions.size > 0 && isOfErased(key)) || eraser.isIn(key) || holdsText(value, eraser),
    );
    doomed.push({ shelf, keys: items.map(({ key }) => keyText(key)) });
  }
  await db.transaction().execute(async (transaction) => {
    for (const { shelf, keys } of doomed) {
      for (const some of inChunks(keys)) {
        await transaction.deleteFrom('findings_1_memory').where('shelf', '=', shelf).where('key', 'in', some).execute();
      }
    }
    await noteErasure(transaction);
  });
}

const holdsText = (value: unknown, eraser: Eraser): boolean =>
  typeof value === 'string'
    ? eraser.isIn(value)
    : typeof value === 'object' && value !== null && Object.values(value).some((item) => holdsText(item, eraser));

function remainsOf(row: IncidentRow, eraser: Eraser, { selected }: ErasedEntries): Partial<IncidentRow> | undefined {
  const old = JSON.parse(row.finding) as Finding;
  const isSelected = eraser.selects(old) || [old, ...old.evidence].some(({ seq }) => selected.has(seq));
  const { erased, ...finding } = eraser.erase<Finding & { erased?: true }>(old, isSelected);
  const settled = row.resolution === null ? undefined : (JSON.parse(row.resolution) as Resolution);
  const { resolved_by: by, resolution_note: note } = settled ?? {};
  const resolution = settled && {
    ...settled,
    resolved_by: by && eraser.redact(by),
    resolution_note: note && (isSelected && eraser.isIn(note) ? ERASED : eraser.redact(note)),
  };
  const remains = { finding: JSON.stringify(finding), resolution: resolution ? JSON.stringify(resolution) : null };
  const isSame = remains.finding === row.finding && remains.resolution === row.resolution;
  return isSame ? undefined : { ...remains, session: keyText(finding.session_id) };
}

/** Incidents keep their numbers, ids and severities, and lose their descriptions and whose they were. */
export async function eraseFindings(db: Db, eraser: Eraser, erased: ErasedEntries): Promise<void> {
  await eraseMemory(db, eraser, erased);
  const incidents = db.selectFrom('findings_1_incidents').selectAll().orderBy('number').limit(PAGE_SIZE);
  for (let after: number | undefined = 0; after !== undefined; await nextTick()) {
    const rows: IncidentRow[] = await incidents.where('number', '>', after).execute();
    after = rows[PAGE_SIZE - 1]?.number;
    const changes = rows.map((row) => ({ number: row.number, remains: remainsOf(row, eraser, erased) }));
    if (!changes.some(({ remains }) => remains)) continue;
    await leaveRoom(() =>
      db.transaction().execute(async (transaction) => {
        for (const { number, remains } of changes) {
          if (remains)
            await transaction.updateTable('findings_1_incidents').set(remains).where('number', '=', number).execute();
        }
      }),
    );
  }
}

/** Drops what was found in archived entries, but for the incidents that are still open. */
export async function dropFindingsThrough(db: Db, lastSeq: number): Promise<void> {
  const resolved = db
    .selectFrom('findings_1_incidents')
    .select(['number', 'finding'])
    .where('resolution', 'is not', null);
  for (;;) {
    const rows = await resolved.orderBy('number').limit(PAGE_SIZE).execute();
    const old = rows.filter(({ finding }) => (JSON.parse(finding) as Finding).seq <= lastSeq).map((row) => row.number);
    if (old.length === 0) break;
    await leaveRoom(() => db.deleteFrom('findings_1_incidents').where('number', 'in', old).execute());
  }
  const first = await db.selectFrom('findings_1_waste').select('seq').orderBy('seq').limit(1).executeTakeFirst();
  for (let seq = first?.seq ?? Infinity; seq <= lastSeq; seq += SEQS_PER_DELETE) {
    const through = Math.min(lastSeq, seq + SEQS_PER_DELETE);
    await leaveRoom(() => db.deleteFrom('findings_1_waste').where('seq', '<=', through).execute());
  }
}
