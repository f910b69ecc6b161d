import { Observable, type OperatorFunction, Subscription, timer } from 'rxjs';

/**
 * Treats the source as hints that something may have changed. Runs `pass` on a hint, one pass at a time; any number of
 * hints during a pass cause one more. A pass emits how many milliseconds may go by before the next, hint or no hint.
 * When one emits nothing and no hint waits, there is no more to do, and the result completes.
 *
 * The end of the source means stop: a pass under way is finished, and no other starts.
 */
export function reconcile(pass: () => Observable<number>): OperatorFunction<unknown, never> {
  return (hints) =>
    new Observable((subscriber) => {
      let current = Subscription.EMPTY;
      let passing = false;
      let hinted = false;
      let stopping = false;

      const run = (): void => {
        let waitMs: number | undefined;
        passing = true;
        hinted = false;
        current.unsubscribe();
        // The pass and the wait after it. A pass that ends at once may start the next before it has been added.
        const round = (current = new Subscription());
        round.add(
          pass().subscribe({
            next: (ms) => (waitMs = ms),
            error: (error: unknown) => subscriber.error(error),
            complete: () => {
              passing = false;
              if (stopping || (waitMs === undefined && !hinted)) subscriber.complete();
              else if (hinted || waitMs === 0) run();
              else round.add(timer(waitMs ?? 0).subscribe(run));
            },
          }),
        );
      };

      subscriber.add(() => current.unsubscribe());
      return hints.subscribe({
        next: () => (passing ? (hinted = true) : run()),
        error: (error: unknown) => subscriber.error(error),
        complete: () => (passing ? (stopping = true) : subscriber.complete()),
      });
    });
}
