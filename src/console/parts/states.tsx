import type { ComponentChildren, VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { Resource } from '../data/hooks.js';
import { SharedContext } from '../data/shared.js';
import { Text } from './text.js';

export const Empty = ({ title, children }: { title: string; children?: ComponentChildren }): VNode => (
  <div class="empty">
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
);

export const Loading = (): VNode => (
  <div class="empty loading" role="status">
    Loading…
  </div>
);

export const Failure = ({ error, retry }: { error?: Error; retry?: () => void }): VNode | null =>
  error ? (
    <div class="notice bad" role="alert">
      <Text of={error.message} />
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  ) : null;

/** Once a value has come it stays, and a later failure is told over the page, where it moves nothing. */
export function Loaded<Value>({
  of,
  children,
}: {
  of: Resource<Value>;
  children: (value: Value) => ComponentChildren;
}): VNode {
  const { value, error, reload } = of;
  const frameSaysSo = useContext(SharedContext)?.waiting.error !== undefined;
  if (value === undefined) return error ? <Failure error={error} retry={reload} /> : <Loading />;
  return (
    <>
      {children(value)}
      {!frameSaysSo && <OutOfDate error={error} />}
    </>
  );
}

export const OutOfDate = ({ error }: { error?: Error }): VNode | null =>
  error ? (
    <div class="toast notice wait" role="alert">
      <span>
        This may be out of date. <Text of={error.message} />
      </span>
    </div>
  ) : null;
