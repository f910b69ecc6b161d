import { distinctUntilChanged, groupBy, map, mergeMap, type OperatorFunction, of, switchMap, timer } from 'rxjs';

export interface Reach {
  readonly dependency: string;
  readonly problem?: string;
}

const isSameState = (a: Reach, b: Reach): boolean => (a.problem === undefined) === (b.problem === undefined);

/**
 * Turns the outcome of each try at a dependency into its changes of state, starting with the first. A failure counts
 * once `graceMs` have passed with no success, so a dropped connection is no outage.
 */
export const outages =
  (graceMs: number): OperatorFunction<Reach, Reach> =>
  (reaches) =>
    reaches.pipe(
      groupBy(({ dependency }) => dependency),
      mergeMap((tries) =>
        tries.pipe(
          distinctUntilChanged(isSameState),
          switchMap((reach) => (reach.problem === undefined ? of(reach) : timer(graceMs).pipe(map(() => reach)))),
          distinctUntilChanged(isSameState),
        ),
      ),
    );
