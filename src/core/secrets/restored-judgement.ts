import type { Judgement } from '../../policy/judgement.js';
import { SECRET } from '../../scanning/secrets/mask-text.js';
import type { ToolCall } from '../call.js';
import { leakOf } from './destinations.js';

export const LEAK_RULE = 'secret-destination';

/** A reason can quote an argument, as a host's name in lower case too. */
function hide(reason: string, values: readonly string[]): string {
  return values.reduce((text, value) => text.replaceAll(value, SECRET).replaceAll(value.toLowerCase(), SECRET), reason);
}

/** A judgement of a call with restored secrets, made fit for the journal and the model. */
export function withoutSecrets(judgement: Judgement, { restored }: ToolCall): Judgement {
  if (!restored) return judgement;
  const { reason, warnings, shadow } = judgement;
  const hidden = <Note extends { reason: string }>(note: Note): Note => ({
    ...note,
    reason: hide(note.reason, restored.values),
  });
  return {
    ...judgement,
    ...(reason !== undefined && hidden({ reason })),
    ...(warnings && { warnings: warnings.map(hidden) }),
    ...(shadow && { shadow: shadow.map(hidden) }),
  };
}

/** Holds a call that would leak a secret. One approval lifts every hold, so the approver is told of this one too. */
export function withLeakHeld(judgement: Judgement, call: ToolCall): Judgement {
  const leak = judgement.decision === 'deny' ? undefined : leakOf(call);
  if (!leak) return judgement;
  if (judgement.decision === 'hold') return { ...judgement, reason: `${judgement.reason} ${leak}` };
  return { ...judgement, decision: 'hold', code: 'HELD', rule_id: LEAK_RULE, reason: leak };
}
