import { asyncScheduler, Observable, type Subscriber, Subscription, tap } from 'rxjs';

/**
 * Makes an operator that lets at most `max` of the sources piped through it work at once. The others wait in order.
 * A source gives up its place at its first value, at its end, or after `patienceMs`, so that a few stuck sources
 * cannot hold up the rest.
 */
export function limitConcurrency(max: number, patienceMs: number): <T>(source: Observable<T>) => Observable<T> {
  const waiting = new Set<() => void>();
  let working = 0;
  let admitting = false;

  // A loop, not recursion, so that a long queue of sources that end at once cannot overflow the stack.
  const admit = (): void => {
    if (admitting) return;
    admitting = true;
    for (const start of waiting) {
      if (working >= max) break;
      waiting.delete(start);
      start();
    }
    admitting = false;
  };

  const takePlace = (): Subscription => {
    working++;
    const place = new Subscription(() => {
      working--;
      admit();
    });
    place.add(asyncScheduler.schedule(() => place.unsubscribe(), patienceMs));
    return place;
  };

  return <T>(source: Observable<T>) =>
    new Observable((subscriber: Subscriber<T>) => {
      const start = (): void => {
        const place = takePlace();
        subscriber.add(place);
        source.pipe(tap(() => place.unsubscribe())).subscribe(subscriber);
      };
      waiting.add(start);
      admit();
      return () => waiting.delete(start);
    });
}
