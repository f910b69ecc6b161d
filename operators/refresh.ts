import { defer, type Observable, type OperatorFunction, race, repeat, skipUntil, switchMap, take, timer } from 'rxjs';

export interface RefreshSchedule {
  readonly firstMs: number;
  /** From the end of one run to the start of the next. */
  readonly everyMs: number;
  /** For this long after a run, demand for another is ignored. */
  readonly restMs: number;
}

/** Runs `job` on a schedule, and sooner when the source, which must not end, asks for it. Runs never overlap. */
export function refresh<T>(
  job: Observable<T>,
  { firstMs, everyMs, restMs }: RefreshSchedule,
): OperatorFunction<unknown, T> {
  return (demand) =>
    defer(() => {
      let due: Observable<unknown> = race(timer(firstMs), demand);
      return defer(() => due).pipe(
        take(1),
        switchMap(() => {
          due = race(timer(everyMs), demand.pipe(skipUntil(timer(restMs))));
          return job;
        }),
        repeat(),
      );
    });
}
