import { isDeepStrictEqual } from 'node:util';
import type { Fold } from './fold.js';
import type { Journal } from './journal.js';
import { parseJsonOrThrow, stringifyJson } from '../util/json.js';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each has a state of its own, which only it touches
export type AnyFold = Fold<any>;

/** The state of each fold as of its own `seq`, from the entries alone and in one pass. */
async function rebuilt(journal: Journal, targets: readonly { fold: AnyFold; seq: number }[]): Promise<unknown[]> {
  const states = targets.map(({ fold }): unknown => fold.initial());
  const events = [...new Set(targets.flatMap(({ fold }) => fold.events))];
  const beforeSeq = Math.max(0, ...targets.map(({ seq }) => seq)) + 1;
  for await (const entry of journal.read({ events, beforeSeq })) {
    targets.forEach(({ fold, seq }, index) => {
      if (entry.seq <= seq && fold.events.includes(entry.event.event)) fold.evolve(states[index], entry);
    });
  }
  return states;
}

/** Saves every fold afresh, so that the next start need not read the whole journal. */
export async function rebuildViews(journal: Journal, folds: readonly AnyFold[]): Promise<void> {
  const seq = (await journal.head())?.seq ?? 0;
  const states = await rebuilt(
    journal,
    folds.map((fold) => ({ fold, seq })),
  );
  for (const [index, { name }] of folds.entries()) await journal.saveSnapshot(name, { seq, state: states[index] });
}

/** The name of a fold whose saved state is not what the entries give. */
export async function viewThatDiffers(journal: Journal, folds: readonly AnyFold[]): Promise<string | undefined> {
  const saved = [];
  for (const fold of folds) {
    const snapshot = await journal.loadSnapshot(fold.name);
    if (snapshot) saved.push({ fold, ...snapshot });
  }
  const states = await rebuilt(journal, saved);
  return saved.find(({ state }, index) => !isDeepStrictEqual(state, parseJsonOrThrow(stringifyJson(states[index]))))
    ?.fold.name;
}
