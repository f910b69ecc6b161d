import { Observable } from 'rxjs';

/** Emits after `ms`, and then each `everyMs` if that is given. Unlike RxJS's own timers, it keeps no process alive. */
export const backgroundTimer = (ms: number, everyMs?: number): Observable<void> =>
  new Observable((subscriber) => {
    const fire = (): void => {
      if (everyMs !== undefined) timeout = setTimeout(fire, everyMs).unref();
      subscriber.next();
    };
    let timeout = setTimeout(fire, ms).unref();
    return () => clearTimeout(timeout);
  });
