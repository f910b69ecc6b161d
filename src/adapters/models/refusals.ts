import { refusalText } from '../../core/gatekeeper.js';
import { callText, holdNotice } from '../../core/holds/repeatable.js';
import type { Ruled } from '../../core/judge-batch.js';
import type { Ruling, Verdict } from '../../journal/events.js';
import type { RefusedCall } from './api.js';

const NOT_RUN =
  'This call was not run, because another call in the same message was refused. Make it again if it is still needed.';

/** A call of an answer that was kept back has its `verdict`, unless it was denied. */
export interface Reviewed extends Ruled {
  readonly verdict?: Verdict | undefined;
}

const FINAL = ['HALTED', 'HOLD_EXPIRED', 'HOLD_ABANDONED', 'APPROVAL_USED'];

/** Whether the call was refused on its own account. */
const isRefused = ({ decision, code }: Ruling): boolean => decision === 'deny' && code !== 'ASK_AGAIN';

export const refusedCallOf = ({ call, ruling, verdict }: Reviewed): RefusedCall => ({
  id: call.id,
  text: verdict?.decision === 'hold' ? holdNotice(verdict) : isRefused(ruling) ? refusalText(ruling) : NOT_RUN,
});

/** Why an answer's calls were kept from the client. */
export interface Block {
  readonly code: string;
  readonly rule: string | undefined;
  readonly notice: string;
  /** No other call of the model's could fare better. */
  readonly isFinal: boolean;
}

/** The notice stands in for the whole answer, so it also says what else the model had asked for. */
function stillHeld(verdicts: readonly Verdict[]): Block {
  const held = verdicts.filter(({ decision }) => decision === 'hold');
  const beside = verdicts.filter(({ decision }) => decision !== 'hold');
  const { code, opaque, rule_id } = held[0]!;
  const notices = [...held.map(holdNotice), ...beside.map((each) => `This call has not run either: ${callText(each)}`)];
  return { code, rule: opaque ? undefined : rule_id, notice: notices.join('\n\n'), isFinal: true };
}

export function blockOf(calls: readonly Reviewed[]): Block {
  const rulings = calls.map(({ ruling }) => ruling);
  if (rulings.every(({ decision }) => decision !== 'deny'))
    return stillHeld(calls.flatMap(({ verdict }) => verdict ?? []));
  const refused = rulings.filter(rulings.some(isRefused) ? isRefused : ({ decision }) => decision === 'deny');
  const { code, opaque, rule_id } = refused[0]!;
  return {
    code,
    rule: opaque ? undefined : rule_id,
    notice: [...new Set(refused.map(refusalText))].join('\n'),
    isFinal: refused.some((each) => FINAL.includes(each.code)),
  };
}
