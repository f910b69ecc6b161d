import { messageOf } from '../../util/errors.js';
import {
  countSteps,
  hasToken,
  type History,
  type PastCall,
  previousCall,
  RUN_TESTS,
  type SequenceItem,
} from '../history.js';
import { BrokenRule, type Check, hit, miss, type Tuning } from './check.js';
import type { Facts } from './facts.js';
import { actionOf, readToken, toolsWith } from './tokens.js';

const PASSED_TESTS = `${RUN_TESTS}[ok]`;
const OFF_PLAN_TOLERANCE = 0.4;

/** A rule that is asked only of calls with this token. */
function guarding(token: string, check: Omit<Check, 'effect'>): Check {
  const other = miss(`The call is not ${token}.`);
  return {
    usesHistory: true,
    ...check,
    effect: 'block',
    tools: toolsWith(token),
    action: actionOf(token),
    test: (facts, budget) => (hasToken(facts, token) ? check.test(facts, budget) : other),
  };
}

function readOrder(text: string, readEarlier: typeof readToken): { earlier: string; later: string; adjacent: boolean } {
  const [first = '', arrow, second = '', ...more] = text.split(/([-~]>)/).map((part) => part.trim());
  if (!arrow || more.length > 0) throw new Error(`"${text}" is not of the form "A -> B" or "A ~> B".`);
  const later = readToken(second);
  try {
    return { earlier: readEarlier(first), later, adjacent: arrow === '~>' };
  } catch (error) {
    throw new BrokenRule(messageOf(error), toolsWith(later));
  }
}

const finishedBy = (call: PastCall | undefined, time: number): boolean => (call?.result?.at ?? Infinity) <= time;

/** The last test run passed, and nothing has written or tested since it began. */
function testsStand({ latestTests: tests, running, wroteAt }: History, time: number): boolean {
  if (!tests?.result?.ok || !finishedBy(tests, time) || wroteAt > tests.began) return false;
  return !running.some((call) => call.writes || (call.began > tests.began && hasToken(call, RUN_TESTS)));
}

export function requiresBefore(text: string): Check {
  const { earlier, later, adjacent } = readOrder(text, (first) =>
    first.toLowerCase() === PASSED_TESTS ? PASSED_TESTS : readToken(first),
  );
  const token = earlier === PASSED_TESTS ? RUN_TESTS : earlier;
  const need = earlier === PASSED_TESTS ? 'a passing test run, with no file changed since,' : earlier;
  const unmet = hit(
    `${later} needs ${need} to finish ${adjacent ? 'directly ' : ''}before it. Do that in a call of its own, wait for the result, then try again.`,
  );
  const met = miss(`${earlier} had finished.`);

  function isMet({ history, call: { proposedAt } }: Facts): boolean {
    if (earlier === PASSED_TESTS && !testsStand(history, proposedAt)) return false;
    if (!adjacent) {
      return history.tallies.some(
        ({ step, firstFinishedAt = Infinity }) => step.includes(token) && firstFinishedAt <= proposedAt,
      );
    }
    const previous = previousCall(history);
    return previous !== undefined && hasToken(previous, token) && finishedBy(previous, proposedAt);
  }
  return guarding(later, { otherTokens: [token], test: (facts) => (isMet(facts) ? met : unmet) });
}

export function forbidAfter(text: string): Check {
  const { earlier, later, adjacent } = readOrder(text, readToken);
  const isEarlier = (step: SequenceItem): boolean => step.includes(earlier);
  const forbidden = hit(`${later} is not allowed ${adjacent ? 'directly ' : ''}after ${earlier} in one session.`);
  const clear = miss(`${earlier} did not come ${adjacent ? 'directly ' : ''}before.`);

  function follows({ history, steps }: Facts): boolean {
    const position = steps.findIndex((step) => step.includes(later));
    if (steps.slice(0, position).some(isEarlier)) return true;
    return adjacent ? previousCall(history)?.steps.some(isEarlier) === true : countSteps(history, isEarlier) > 0;
  }
  return guarding(later, { otherTokens: [earlier], test: (facts) => (follows(facts) ? forbidden : clear) });
}

export function maxCallsInSession(token: string, limit: number): Check {
  return guarding(token, {
    usesHistory: limit > 0,
    test({ history }) {
      const used = countSteps(history, (step) => step.includes(token));
      return used < limit
        ? miss(`${token} has been used ${used} of ${limit} times.`)
        : hit(`${token} has reached its limit of ${limit} for this session. Do not try it again.`);
    },
  });
}

export function planSteps(plan: readonly string[], { enforcePlan }: Tuning): Check {
  const isOff = (step: SequenceItem): boolean => !step.some((token) => plan.includes(token));
  const advice = `Keep to ${plan.join(', ')}.`;
  if (enforcePlan) {
    return {
      effect: 'block',
      otherTokens: plan,
      test({ steps }) {
        const [stray] = steps.find(isOff) ?? [];
        return stray === undefined ? miss('The call is in the plan.') : hit(`${stray} is not in the plan. ${advice}`);
      },
    };
  }
  return {
    effect: 'warn',
    otherTokens: plan,
    usesHistory: true,
    test({ steps, history }) {
      const off = countSteps(history, isOff) + steps.filter(isOff).length;
      const all = countSteps(history, () => true) + steps.length;
      const drift = `${off} of the session's ${all} steps are off the plan.`;
      return off / all > OFF_PLAN_TOLERANCE ? hit(`${drift} ${advice}`) : miss(drift);
    },
  };
}
