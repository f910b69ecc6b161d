import { isDeepStrictEqual } from 'node:util';
import { parseJsonOrThrow, stringifyJson } from '../util/json.js';
import type { Fold } from './fold.js';
import type { Entry, Journal } from './journal.js';
import { REWRITES } from './retention-events.js';
import type { Store } from './store/open.js';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each has a state of its own, which only it touches
export type AnyFold = Fold<any>;

type Source = Journal & Pick<Store, 'loadCarried'>;
type OnProgress = (seq: number, lastSeq: number) => void;

/**
 * The state of each fold as of its own `seq`, in one pass, from the entries and what was carried over from archived
 * ones. With `prepare`, every entry goes through that first.
 */
export async function rebuilt(
  journal: Source,
  targets: readonly { fold: AnyFold; seq: number }[],
  { prepare, onProgress }: { prepare?: (entry: Entry) => Entry; onProgress?: OnProgress } = {},
): Promise<unknown[]> {
  const views: { fold: AnyFold; afterSeq: number; lastSeq: number; state: unknown }[] = [];
  for (const { fold, seq: lastSeq } of targets) {
    const { seq, state } = (await journal.loadCarried(fold.name)) ?? { seq: 0, state: fold.initial() as unknown };
    views.push({ fold, afterSeq: seq, lastSeq, state });
  }
  const events = prepare ? undefined : [...new Set(targets.flatMap(({ fold }) => fold.events))];
  const endSeq = Math.max(0, ...targets.map(({ seq }) => seq));
  const startSeq = Math.min(endSeq, ...views.map(({ afterSeq }) => afterSeq));
  for await (const stored of journal.read({ events, afterSeq: startSeq, beforeSeq: endSeq + 1 })) {
    const entry = prepare?.(stored) ?? stored;
    for (const { fold, afterSeq, lastSeq, state } of views) {
      const isDue = afterSeq < entry.seq && entry.seq <= lastSeq;
      if (isDue && fold.events.includes(entry.event.event)) fold.evolve(state, entry);
    }
    onProgress?.(entry.seq - startSeq, endSeq - startSeq);
  }
  return views.map(({ state }) => state);
}

/** Saves every fold afresh, so that the next start need not read the whole journal. */
export async function rebuildViews(journal: Source, folds: readonly AnyFold[], onProgress?: OnProgress): Promise<void> {
  const seq = (await journal.head())?.seq ?? 0;
  const targets = folds.map((fold) => ({ fold, seq }));
  const states = await rebuilt(journal, targets, { onProgress });
  for (const [index, { name }] of folds.entries()) await journal.saveSnapshot(name, { seq, state: states[index] });
}

const lastRewrite = async (journal: Journal): Promise<number | undefined> =>
  (await journal.page({ events: REWRITES }, { limit: 1 })).entries[0]?.seq;

/** The name of a fold whose saved state is not what the entries give. */
export async function viewThatDiffers(
  journal: Source,
  folds: readonly AnyFold[],
  onProgress?: OnProgress,
): Promise<string | undefined> {
  const rewritten = await lastRewrite(journal);
  const saved = [];
  for (const fold of folds) {
    const snapshot = await journal.loadSnapshot(fold.name);
    if (snapshot) saved.push({ fold, ...snapshot });
  }
  const states = await rebuilt(journal, saved, { onProgress });
  const wrong = saved.find(({ state }, n) => !isDeepStrictEqual(state, parseJsonOrThrow(stringifyJson(states[n]))));
  // An erasure or an archive that ran meanwhile has dropped the snapshots that were compared.
  if (wrong && rewritten !== (await lastRewrite(journal))) return viewThatDiffers(journal, folds, onProgress);
  return wrong?.fold.name;
}
