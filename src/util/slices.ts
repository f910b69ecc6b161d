import { setImmediate as nextTurn } from 'node:timers/promises';
import { concatMap, from, type ObservableInput, type OperatorFunction } from 'rxjs';

const SLICE_MS = 5;

/** All long work shares one slice of each turn of the event loop, so that many jobs delay others no more than one does. */
let sliceBegan: number | undefined;

function isSliceOver(): boolean {
  if (sliceBegan === undefined) {
    sliceBegan = performance.now();
    setImmediate(() => (sliceBegan = undefined));
  }
  return performance.now() - sliceBegan > SLICE_MS;
}

/** Await this between the steps of long work. `flush` ends each slice, so that what the steps leave to do cannot pile up. */
export async function giveWay(flush?: () => Promise<unknown>): Promise<void> {
  if (!isSliceOver()) return;
  await flush?.();
  await nextTurn();
}

/** `concatMap` for long work, which lets everything else run every few milliseconds. */
export const inSlices = <T, R>(
  work: (item: T) => ObservableInput<R>,
  flush?: () => Promise<unknown>,
): OperatorFunction<T, R> => concatMap((item) => from(giveWay(flush)).pipe(concatMap(() => work(item))));

/** Work that may be long, which yields wherever it can be paused. */
export type Pausable<T> = Generator<void, T>;

export function runAtOnce<T>(work: Pausable<T>): T {
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
  }
}

/** Work that takes less than a slice never waits. */
export async function runInSlices<T>(work: Pausable<T>): Promise<T> {
  const longAfter = performance.now() + SLICE_MS;
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
    if (performance.now() > longAfter && isSliceOver()) await nextTurn();
  }
}
