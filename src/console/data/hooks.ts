import { useEffect, useMemo, useState } from 'preact/hooks';
import { type BehaviorSubject, catchError, defer, EMPTY, interval, repeat, startWith, Subject, switchMap } from 'rxjs';
import type { ApiError } from './api.js';

export function useValue<Value>(subject: BehaviorSubject<Value>): Value {
  const [value, setValue] = useState(subject.value);
  useEffect(() => {
    const subscription = subject.subscribe(setValue);
    return () => subscription.unsubscribe();
  }, [subject]);
  return value;
}

/** The time, to the second. */
export function useNow(): number {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const subscription = interval(1000).subscribe(() => setNow(Date.now()));
    return () => subscription.unsubscribe();
  }, []);
  return now;
}

/** After a failure, `value` is still the last that came. */
export interface Resource<Value> {
  readonly value?: Value;
  readonly error?: ApiError;
  readonly reload: () => void;
}

/** Loads afresh whenever `inputs` change, and again `everyMs` after each reply. A long `load` can ask if it is still wanted. */
export function useResource<Value>(
  load: (wanted: () => boolean) => Promise<Value>,
  inputs: unknown[],
  everyMs?: number,
): Resource<Value> {
  const reloads = useMemo(() => new Subject<void>(), inputs);
  const [state, setState] = useState<{ of?: unknown; value?: Value; error?: ApiError }>({});
  useEffect(() => {
    let last: Value | undefined;
    let isWanted = true;
    const attempts = defer(() => load(() => isWanted)).pipe(
      catchError((error: ApiError) => (setState({ of: reloads, value: last, error }), EMPTY)),
      repeat(everyMs === undefined ? 1 : { delay: everyMs }),
    );
    const subscription = reloads
      .pipe(
        startWith(undefined),
        switchMap(() => attempts),
      )
      .subscribe((value) => setState({ of: reloads, value: (last = value) }));
    return () => {
      isWanted = false;
      subscription.unsubscribe();
    };
  }, [reloads]);
  return { ...(state.of === reloads && state), reload: () => reloads.next() };
}

export interface Action {
  readonly busy: boolean;
  readonly error?: ApiError;
  readonly run: (work: () => Promise<unknown>) => void;
}

/** Something that a button starts. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false });
  const run = (work: () => Promise<unknown>): void => {
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (error: ApiError) => setState({ busy: false, error }),
    );
  };
  return { ...state, run };
}
