import { ACTIONS } from '../effects/shell/index.js';
import { hasToken } from '../history.js';
import { oneOf } from '../suggest.js';
import { type Check, hit, miss, type Outcome, type Tuning } from './check.js';
import { actionOf, readToken, toolsWith } from './tokens.js';

const needsApproval = (token: string): Outcome => hit(`A person must approve ${token} before it runs.`);

export function reviewBefore(text: string): Check {
  const token = readToken(text);
  const other = miss(`The call is not ${token}.`);
  return {
    effect: 'hold',
    id: `sop.local.review_before.${text}`,
    tools: toolsWith(token),
    action: actionOf(token),
    test: (facts) => (hasToken(facts, token) ? needsApproval(text) : other),
  };
}

export const readLane = (text: string): string => oneOf(text, ['irreversible', 'reversible_wide']);

export function closedLanes(lanes: readonly string[], { highRisk, openActions }: Tuning): Check {
  const closed = ACTIONS.filter(
    ({ lane }) => lanes.some((name) => name === lane) || (highRisk && lane === 'reversible_wide'),
  )
    .map(({ name }) => `action:${name}`)
    .filter((token) => !openActions.includes(token));
  const other = miss(`The call is none of ${closed.join(', ')}.`);
  return {
    effect: 'hold',

    neverApplies: () => (closed.length === 0 ? 'open_actions re-opens every action in its lanes' : undefined),
    test(facts) {
      const token = closed.find((action) => hasToken(facts, action));
      return token === undefined ? other : needsApproval(token);
    },
  };
}
