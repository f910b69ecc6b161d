import { lossesOf } from '../effects/losses/losses.js';
import { type Loss, LOSSES } from '../effects/losses/names.js';
import { oneOf } from '../suggest.js';
import { type Check, hit, miss } from './check.js';
import type { Facts } from './facts.js';

const loses = ({ effects }: Facts, loss: Loss): boolean =>
  (effects.shell !== undefined && lossesOf(effects.shell).has(loss)) ||
  (loss === 'database' && effects.sql.items.some(({ destructive }) => destructive));

export function reviewLoss(text: string): Check {
  const loss = oneOf(text, Object.keys(LOSSES) as Loss[]);
  const held = hit(`This would ${LOSSES[loss]}, so a person must approve it.`);
  const other = miss(`The call is not known to ${LOSSES[loss]}.`);
  return { effect: 'hold', test: (facts) => (loses(facts, loss) ? held : other) };
}
