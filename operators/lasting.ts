import { distinctUntilChanged, map, type MonoTypeOperatorFunction, of, switchMap, timer } from 'rxjs';

/** Passes on `true` only once it has stood for `ms`, and `false` at once. Repeats are dropped. */
export const lasting =
  (ms: number): MonoTypeOperatorFunction<boolean> =>
  (source) =>
    source.pipe(
      distinctUntilChanged(),
      switchMap((value) => (value ? timer(ms).pipe(map(() => true)) : of(false))),
      distinctUntilChanged(),
    );
