import { hash } from 'node:crypto';
import { UserError } from '../../util/errors.js';
import { stringifyJson } from '../../util/json.js';
import { CURSOR } from '../journal.js';
import type { Backend } from './backend.js';
import { CarriedHash, carriedStates, type Cut, readCut, STAYING } from './carried.js';
import { ChainCheck } from './chain-check.js';
import { GENESIS, type Link } from './chain.js';
import { Reader } from './reader.js';
import { FORMAT_VERSION, refuseNewerFormat } from './schema.js';
import { LATER_RECORD, loadAll, type NamedSnapshot } from './snapshots.js';
import { eventIn, parseEvent, toLink } from './stored.js';
import type { Erasure } from '../retention-events.js';

export const EXPORT_FORMAT = 'trueforge-bridge journal';

/** Cursors are outside the chain, so the last line has a checksum of its own. */
export const checksumOf = (head: string, cursors: readonly NamedSnapshot[]): string =>
  hash('sha256', JSON.stringify([head, cursors.map(({ name, seq, state }) => [name, seq, state])]));

export const firstLine = (more: object): string =>
  JSON.stringify({ format: EXPORT_FORMAT, version: FORMAT_VERSION, ...more });

export const lastLine = ({ tip: { seq, hash: head } }: ChainCheck, cursors: readonly NamedSnapshot[]): string =>
  JSON.stringify({ entries: seq, head, cursors, checksum: checksumOf(head, cursors) });

const entryLine = ({ seq, version, hash: own, salt, body }: Link): string =>
  `{"seq":${seq},"version":${version},"hash":"${own}",${salt && `"salt":"${salt}",`}"event":${body}}`;

const broken = (seq: number): UserError =>
  new UserError(`The chain breaks at entry ${seq}, so nothing was written. Run "trueforge-bridge verify".`);

/** The entries that follow the check's tip, each checked as it goes. */
export async function* entryLines(backend: Backend, check: ChainCheck, beforeSeq?: number): AsyncGenerator<string[]> {
  for await (const { rows } of new Reader(backend).batches({ afterSeq: check.tip.seq, beforeSeq })) {
    yield rows.map(toLink).map((link) => {
      refuseNewerFormat(link.version);
      const event = parseEvent(link.body);
      if (!event || !check.take(link, event)) throw broken(check.tip.seq + 1);
      return entryLine(link);
    });
  }
}

/** The records that came with an imported archive, which are outside the chain. */
export const importedRecords = async (backend: Backend): Promise<Erasure[]> =>
  (await loadAll(backend, LATER_RECORD)).map(({ state }) => state as Erasure);

/** Those, and the records in the store after an entry. */
export async function* laterRecords(backend: Backend, afterSeq: number): AsyncGenerator<Erasure> {
  yield* await importedRecords(backend);
  for await (const { event } of new Reader(backend).read({ afterSeq, events: ['erasure'] })) yield event as Erasure;
}

/** The records that list erased entries which have been written, where they are not among those entries. */
export async function* laterRecordLines(backend: Backend, check: ChainCheck): AsyncGenerator<string[]> {
  if (!check.unlisted) return;
  for await (const record of laterRecords(backend, check.tip.seq)) {
    if (!record.entries.some(({ seq }) => seq <= check.tip.seq)) continue;
    check.takeRecord(record);
    yield [stringifyJson({ later: record })];
  }
  if (check.unlisted) throw broken((check.unlisted as { seq: number }).seq);
}

/** The entries that have stayed in the store from before the cut. */
export async function* carriedEntries(backend: Backend, { through, deleted }: Cut): AsyncGenerator<Link[]> {
  const reader = new Reader(backend);
  const undeleted = { afterSeq: deleted.seq, beforeSeq: through.seq + 1, events: STAYING as never[] };
  for (const filter of [{ beforeSeq: deleted.seq + 1 }, undeleted]) {
    for await (const { rows } of reader.batches(filter)) yield rows.map(toLink);
  }
}

/**
 * The journal as lines of JSON, in batches: the format, what is carried over from archived entries, each entry, and an
 * ending that shows the file to be whole. It checks all as it goes, so a backup that ends is one that can be restored.
 */
export async function* exportLines(backend: Backend): AsyncGenerator<string[]> {
  // Read first, so that none points past the last entry.
  const cursors = await loadAll(backend, CURSOR);
  const cut = await readCut(backend);
  const check = new ChainCheck(cut?.through ?? GENESIS);
  const carried = new CarriedHash(check.tip);
  yield [firstLine({ after: cut?.through })];

  for await (const states of cut ? carriedStates(backend, cut.through.seq) : []) {
    states.forEach((state) => carried.addState(state));
    yield states.map(({ name, state }) => `{"carried":${JSON.stringify(name)},"state":${state}}`);
  }
  for await (const links of cut ? carriedEntries(backend, cut) : []) {
    for (const link of links) {
      carried.addEntry(link);
      check.keys.see(eventIn(link));
    }
    yield links.map(entryLine);
  }
  yield* entryLines(backend, check);
  // Entries that were erased meanwhile are listed further on.
  if (check.unlisted) yield* entryLines(backend, check);
  yield* laterRecordLines(backend, check);
  if (cut && check.carried.get(cut.through.seq) !== carried.digest()) {
    const cause = 'What the store carries over from its archived entries has changed, so there is no export.';
    throw new UserError(`${cause} If "archive" or "erase" is running, export after it. Otherwise run "verify".`);
  }
  yield [lastLine(check, cursors)];
}
