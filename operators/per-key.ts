import { finalize, groupBy, mergeMap, type Observable, type OperatorFunction, Subject } from 'rxjs';

/**
 * Gives the values of each key to a worker of its own. A worker that ends is forgotten, and the key's next value
 * starts another, so a key with nothing to do costs nothing.
 */
export function perKey<T, R>(
  keyOf: (value: T) => string,
  worker: (values: Observable<T>, key: string) => Observable<R>,
): OperatorFunction<T, R> {
  return (source) => {
    const endings = new WeakMap<object, Subject<void>>();
    const endOf = (group: object): Subject<void> => {
      if (!endings.has(group)) endings.set(group, new Subject());
      return endings.get(group)!;
    };
    return source.pipe(
      groupBy(keyOf, { duration: endOf }),
      mergeMap((group) => worker(group, group.key).pipe(finalize(() => endOf(group).next()))),
    );
  };
}
