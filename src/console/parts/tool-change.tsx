import type { VNode } from 'preact';
import type { ToolChanged } from '../../journal/pin-events.js';
import { post } from '../data/api.js';
import { useAction } from '../data/hooks.js';
import { useShared } from '../data/shared.js';
import { Failure } from './states.js';
import { Text } from './text.js';

/** How a pinned tool has changed. With `onAccepted`, an approver can accept the very version that is shown. */
export function ToolChange({ of, onAccepted }: { of: ToolChanged; onAccepted?: (() => void) | undefined }): VNode {
  const { server, tool, hash, difference } = of;
  const { mayApprove } = useShared().me;
  const { busy, error, run } = useAction();
  const accept = (): void => run(() => post('tools/accept', { server, tool, hash }).then(onAccepted));
  return (
    <>
      {difference.map((line) => (
        <Text class="mono" of={line} />
      ))}
      {onAccepted && mayApprove && (
        <div>
          <button class="primary" disabled={busy} onClick={accept}>
            Accept the change
          </button>
        </div>
      )}
      <Failure error={error} />
    </>
  );
}
