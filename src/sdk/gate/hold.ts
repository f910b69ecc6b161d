import { messageOf } from '../../util/errors.js';
import type { Judgement } from '../../policy/judgement.js';
import { maskText } from '../../core/input/mask.js';
import type { GateConfig, GateVerdict } from './types.js';

export type Settled = Judgement & Pick<GateVerdict, 'hold_id' | 'settled_by'>;

interface Asking {
  readonly onHold: NonNullable<GateConfig['onHold']>;
  readonly timeoutMs: number;
  readonly signal: AbortSignal | undefined;
}

/** Asks about a held call and gives the judgement that settles it. It never rejects, and silence is a refusal. */
export function settleHold(hold: GateVerdict, { onHold, timeoutMs, signal }: Asking): Promise<Settled> {
  const { rule_id, policy_hash, opaque, hold_id, reason: why } = hold;
  const question = new AbortController();

  return new Promise((resolve) => {
    function settle(how: Pick<Settled, 'decision' | 'code' | 'reason' | 'settled_by'>): void {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abandon);
      resolve({ rule_id, policy_hash, ...(opaque && { opaque }), hold_id, ...how });
    }
    function refuse(code: string, settled_by: Settled['settled_by'], cause: string): void {
      settle({ decision: 'deny', code, settled_by, reason: `${cause} It was held because: ${why}` });
      if (settled_by !== 'person') question.abort();
    }
    const abandon = (): void => refuse('HOLD_ABANDONED', 'bridge', 'The run ended before anyone decided on this call.');
    const expire = (): void =>
      refuse('HOLD_EXPIRED', 'timeout', `The hold timed out: nobody approved this call within ${timeoutMs / 1000} s.`);

    const timer = setTimeout(expire, timeoutMs).unref();
    if (signal?.aborted) return abandon();
    signal?.addEventListener('abort', abandon);

    Promise.resolve()
      .then(() => onHold(hold, { signal: question.signal }))
      .then(
        (answer) =>
          answer === true
            ? settle({
                decision: 'allow',
                code: 'HOLD_APPROVED',
                settled_by: 'person',
                reason: 'A person approved it.',
              })
            : refuse('HOLD_DENIED', 'person', 'A person did not approve this call.'),
        (error: unknown) =>
          refuse(
            'HOLD_UNAVAILABLE',
            'bridge',
            `Nobody could be asked about this call (${maskText(messageOf(error))}).`,
          ),
      );
  });
}
