import { refusalText } from '../../core/gatekeeper.js';
import type { Ruled } from '../../core/judge-batch.js';
import type { Ruling } from '../../journal/events.js';
import type { RefusedCall } from './api.js';

const NOT_RUN =
  'This call was not run, because another call in the same message was refused. Make it again if it is still needed.';

/** Whether the call was refused on its own account. */
const isRefused = ({ decision, code }: Ruling): boolean => decision === 'deny' && code !== 'ASK_AGAIN';

export const refusedCallOf = ({ call, ruling }: Ruled): RefusedCall => ({
  id: call.id,
  text: isRefused(ruling) ? refusalText(ruling) : NOT_RUN,
});

/** Why an answer's calls were kept from the client. */
export interface Block {
  readonly code: string;
  readonly rule: string | undefined;
  readonly notice: string;
  /** No other call of the model's could fare better. */
  readonly isFinal: boolean;
}

export function blockOf(rulings: readonly Ruling[]): Block {
  const refused = rulings.filter(rulings.some(isRefused) ? isRefused : ({ decision }) => decision === 'deny');
  const { code, opaque, rule_id } = refused[0]!;
  return {
    code,
    rule: opaque ? undefined : rule_id,
    notice: [...new Set(refused.map(refusalText))].join('\n'),
    isFinal: refused.some((each) => ['HALTED', 'HOLD_EXPIRED', 'HOLD_ABANDONED'].includes(each.code)),
  };
}
