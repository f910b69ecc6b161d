import { type MonoTypeOperatorFunction, Observable, type Observer, type Subscription, timer } from 'rxjs';

export class QueueFullError extends Error {}

export interface Pacing {
  /** Zero if one more source may start now, or else how long to wait before asking again. */
  readonly waitMs: () => number;
  readonly maxQueued: number;
}

/** An operator whose sources share one queue. `waiting` hears when a subscription enters the queue and leaves it. */
export type Paced = <T>(waiting?: Pick<Observer<boolean>, 'next'>) => MonoTypeOperatorFunction<T>;

/**
 * Makes a queue that subscribes to sources in the order they came, each as soon as `waitMs` allows.
 * Unsubscribing gives up the place. A source that finds the queue full fails with a `QueueFullError`.
 */
export function pace({ waitMs, maxQueued }: Pacing): Paced {
  const queue = new Set<() => void>();
  let wake: Subscription | undefined;

  function drain(): void {
    for (const start of queue) {
      const ms = waitMs();
      if (ms > 0) return sleep(ms);
      queue.delete(start);
      start();
    }
  }

  function sleep(ms: number): void {
    wake?.unsubscribe();
    wake = timer(ms).subscribe(drain);
  }

  return (waiting) => (source) =>
    new Observable((subscriber) => {
      if (queue.size === 0) {
        const ms = waitMs();
        if (ms <= 0) return source.subscribe(subscriber);
        sleep(ms);
      }
      if (queue.size >= maxQueued) throw new QueueFullError();

      const start = (): void => {
        waiting?.next(false);
        subscriber.add(source.subscribe(subscriber));
      };
      queue.add(start);
      waiting?.next(true);
      return () => {
        queue.delete(start);
        if (queue.size === 0) wake?.unsubscribe();
      };
    });
}
