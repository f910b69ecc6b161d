import { messageOf } from '../../util/errors.js';
import { firstLine } from '../conditions/expression.js';
import { hasToken } from '../history.js';
import type { Share } from '../limits/share.js';
import { ALL, type Counting, perValue } from '../limits/counting.js';
import { type Decimal, decimalOf, decimalOfJson, decimalText } from '../limits/decimal.js';
import type { Budget } from '../patterns/budget.js';
import { BrokenRule, type Check, hit, miss, type Outcome, type ToolFilter, type Tuning } from './check.js';
import type { Facts } from './facts.js';
import { maxCallsInSession } from './sequence-rules.js';
import { isAction, readToken, toolsMentionedIn, toolsWith } from './tokens.js';
import { ExactNumber } from '../../util/json.js';

const SUBJECT_AND_BOUND = /^([^\s<=>≤]*)\s*(.*)$/s;
const FIELD = /^[\p{L}\p{N}_$@:/-]+$/u;
const ONE_CALL = decimalOf('1');

/** What a limit adds up. */
interface Measure {
  readonly subject: string;
  readonly tools: ToolFilter | undefined;
  readonly fields?: readonly string[];
  readonly max: Decimal;
  /** Undefined for a call that the limit is not about. Throws if the call has no usable amount. */
  amountOf(facts: Facts): Decimal | undefined;
  /** How a total reads in a sentence. */
  describe(total: string): string;
}

function limitOn(measure: Measure, { per, window, isBroken }: Counting = { isBroken: false }): Check {
  const { subject, tools, fields, max } = measure;
  if (isBroken) throw new BrokenRule(`"${subject}" cannot be counted until per and window can be read.`, tools);
  const whose = !per ? ' for this session' : per.source === ALL ? '' : ` for this ${per.source}`;
  const bound = `its limit of ${decimalText(max)}${window ? ` in ${window.text}` : ''}${whose}`;
  const other = miss(`The call does not count towards ${subject}.`);

  function shareOf(facts: Facts, budget: Budget): Share | undefined {
    const amount = measure.amountOf(facts);
    try {
      return amount === undefined
        ? undefined
        : { amount, per: per && perValue(per, facts, budget), mayBeSecret: per?.readsArguments };
    } catch (cause) {
      throw new Error(`${subject} is limited per ${per?.source}, and that cannot be told: ${firstLine(cause)}.`, {
        cause,
      });
    }
  }

  function withTotal(total: Decimal): Outcome {
    const sum = measure.describe(decimalText(total));
    return total <= max ? miss(`${sum}, within ${bound}.`) : hit(`${sum}, over ${bound}. Do not work around it.`);
  }

  return {
    effect: 'block',
    tools,
    fields,
    limit: {
      name: `${subject} per ${per?.source ?? 'session'}${window ? ' in a window' : ''}`,
      windowMs: window?.ms,
      shareOf,
      withTotal,
    },
    // Only what the call alone shows. The count is asked through its claim.
    test(facts, budget) {
      try {
        const share = shareOf(facts, budget);
        return share ? withTotal(share.amount) : other;
      } catch (error) {
        return { ...hit(messageOf(error)), inDoubt: 'block' };
      }
    },
  };
}

export function maxCalls(text: string, { counting }: Tuning): Check {
  const [, name = '', bound = ''] = SUBJECT_AND_BOUND.exec(text) ?? [];
  const token = readToken(name);
  const tools = toolsWith(token);
  const max = Number(/^<=\s*(\d+)$/.exec(bound)?.[1]);
  if (!Number.isSafeInteger(max))
    throw new BrokenRule(`"${text}" is not of the form "A <= N", with N a whole number.`, tools);
  if (!counting || max === 0) return maxCallsInSession(token, max);
  return limitOn(
    {
      subject: token,
      tools,
      max: decimalOf(String(max)),
      amountOf: (facts) => (hasToken(facts, token) ? ONE_CALL : undefined),
      describe: (total) => `This would be call ${total} of ${token}`,
    },
    counting,
  );
}

const fieldOf = (value: unknown, name: string): unknown =>
  typeof value === 'object' && value !== null && Object.hasOwn(value, name)
    ? (value as Record<string, unknown>)[name]
    : undefined;

/** `tool.field <= N`. A tool's name may have dots too, so each call's own name shows where the field starts. */
export function maxSum(text: string, { counting }: Tuning): Check {
  const [, subject = '', bound = ''] = SUBJECT_AND_BOUND.exec(text) ?? [];
  const [first = '', ...rest] = subject.split('.');
  const start = readToken(first);
  const max = /^<=\s*(\d{1,30}(?:\.\d{1,18})?)$/.exec(bound)?.[1];
  if (max === undefined || rest.length === 0 || !rest.every((part) => FIELD.test(part))) {
    throw new BrokenRule(
      `"${text}" is not of the form "tool.field <= N", with N a plain number such as 2000 or 19.99.`,
      isAction(start) ? undefined : toolsMentionedIn(start),
      (facts) => !isAction(start) || hasToken(facts, start),
    );
  }
  const readings = rest.map((_, at) => ({
    token: [start, ...rest.slice(0, at)].join('.').toLowerCase(),
    path: rest.slice(at),
  }));
  const tokens = readings.map(({ token }) => token);
  return limitOn(
    {
      subject: [start, ...rest].join('.'),
      tools: isAction(start)
        ? undefined
        : {
            description: tokens.length > 1 ? subject : start,
            literals: [[start]],
            test: (name) => tokens.includes(name.toLowerCase()),
          },
      fields: rest.length === 1 ? rest : [],
      max: decimalOf(max),
      amountOf(facts) {
        const path = readings.findLast(({ token }) => hasToken(facts, token))?.path;
        if (!path) return undefined;
        const amount = path.reduce(fieldOf, facts.call.input);
        const isNumber =
          (typeof amount === 'number' || amount instanceof ExactNumber) && Number.isFinite(Number(amount));
        const decimal = isNumber ? decimalOfJson(String(amount)) : undefined;
        if (decimal !== undefined) return decimal;
        throw new Error(`${subject} has a limit, so the call must give ${path.join('.')} as a number of 0 or more.`);
      },
      describe: (total) => `This would bring ${subject} to ${total}`,
    },
    counting,
  );
}
