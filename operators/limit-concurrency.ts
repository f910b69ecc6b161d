import { finalize, Observable, type Subscriber, Subscription } from 'rxjs';

/**
 * Makes an operator that lets at most `max` of the sources piped through it be subscribed at once. The others wait in
 * order, and one that is unsubscribed while it waits gives up its place.
 */
export function limitConcurrency(max: number): <T>(source: Observable<T>) => Observable<T> {
  const waiting = new Set<() => void>();
  let running = 0;
  let admitting = false;

  // A loop, not recursion, so that a long queue of sources that end at once cannot overflow the stack.
  const admit = (): void => {
    if (admitting) return;
    admitting = true;
    for (const start of waiting) {
      if (running >= max) break;
      waiting.delete(start);
      running++;
      start();
    }
    admitting = false;
  };

  const release = (): void => {
    running--;
    admit();
  };

  return <T>(source: Observable<T>) =>
    new Observable((subscriber: Subscriber<T>) => {
      const place = new Subscription(() => waiting.delete(start));
      const start = (): void => place.add(source.pipe(finalize(release)).subscribe(subscriber));
      waiting.add(start);
      admit();
      return place;
    });
}
