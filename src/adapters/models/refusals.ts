import { refusalText } from '../../core/gatekeeper.js';
import { BLOCKED_PREFIX } from '../../policy/judgement.js';
import type { Verdict } from '../../journal/events.js';
import type { RefusedCall } from './api.js';

const NOT_RUN =
  'This call was not run, because another call in the same message was refused. Make it again if it is still needed.';

const STOPPED = 'The proxy stopped before anyone decided on this call.';

/** Whether the call was refused on its own account. */
const isRefused = ({ decision, code }: Verdict): boolean => decision === 'deny' && code !== 'ASK_AGAIN';

export const refusedCallOf = (verdict: Verdict): RefusedCall => ({
  id: verdict.tool_call_id,
  text: isRefused(verdict) ? refusalText(verdict) : NOT_RUN,
});

/** Why an answer's calls were kept from the client. */
export interface Block {
  readonly code: string;
  readonly rule: string | undefined;
  readonly notice: string;
  /** No other call of the model's could fare better. */
  readonly isFinal: boolean;
}

export function blockOf(verdicts: readonly Verdict[]): Block {
  const refused = verdicts.filter(isRefused);
  const [first] = refused;
  if (!first) return { code: 'HOLD_ABANDONED', rule: undefined, notice: BLOCKED_PREFIX + STOPPED, isFinal: true };
  return {
    code: first.code,
    rule: first.opaque ? undefined : first.rule_id,
    notice: [...new Set(refused.map(refusalText))].join('\n'),
    isFinal: refused.some(({ code }) => code === 'HALTED' || code === 'HOLD_EXPIRED'),
  };
}
