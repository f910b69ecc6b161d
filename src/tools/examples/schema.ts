import { z } from 'zod';
import { EFFECT_NAMES, isObject, type ToolInput } from '../../policy/call.js';
import { suggestion } from '../../policy/suggest.js';
import { spanMs } from '../../util/span.js';

const MAX_TIMES = 10_000;

const text = z
  .string({ error: ({ input }) => (input === null ? 'It has no value.' : 'It must be text. Put it in quotes.') })
  .refine((value) => value.trim() !== '', 'It has no value.');
const name = text.transform((value) => value.trim());
const flag = z.boolean('It must be true or false.');

/** One of some words, in any letter case. */
const word = <const Word extends string>(...words: Word[]): z.ZodType<Word> =>
  z.preprocess(
    (value) => (typeof value === 'string' ? value.trim().toLowerCase() : value),
    z.enum(words, `It must be one of ${words.join(', ')}.`),
  );

const callFields = {
  command: text.optional(),
  tool: name.optional(),
  server: name.nullish(),
  input: z.custom<ToolInput>(isObject, 'It must be a map of arguments, such as { amount: 500 }.').optional(),
};

export type WrittenCall = z.output<z.ZodObject<typeof callFields>>;

/** A call with more fields. A field that is not among them is refused, and the likely one is named. */
function callWith<Shape extends z.ZodRawShape>(more: Shape): z.ZodType<WrittenCall & z.output<z.ZodObject<Shape>>> {
  const known = Object.keys({ ...callFields, ...more });
  const checkFields = (value: unknown, context: z.RefinementCtx): unknown => {
    const fault = (message: string, ...path: string[]): void => context.addIssue({ code: 'custom', message, path });
    if (!isObject(value)) return fault('A call is a map of fields, such as "command: ls" or "tool: refund".');
    const unknown = Object.keys(value).filter((key) => !known.includes(key));
    for (const key of unknown) fault(`Unknown field. ${suggestion(key.toLowerCase(), known)}`, key);
    if (unknown.length === 0 && !('command' in value || 'tool' in value)) fault('The call needs a command or a tool.');
    if ('command' in value && 'input' in value) fault('"command" is short for an input, so give only one.', 'input');
    return value;
  };
  return z.preprocess(checkFields, z.object({ ...callFields, ...more })) as ReturnType<typeof callWith<Shape>>;
}

const badTimes = `It must be a whole number from 1 to ${MAX_TIMES}.`;

const names = z.array(text, 'It must be a list, such as [a, b].');
const whoFields = { agent: name.nullish(), user: name.optional(), groups: names.optional() };

const badAgo = 'It must be a length of time, such as 90s, 15m or 25h.';
const badNow = 'It must be a time with its zone, such as 2027-01-08T18:00:00+01:00.';

const time = z.union([z.iso.datetime({ offset: true }), z.iso.datetime({ offset: true, precision: -1 })], badNow);

export const AssumedEffects = z.partialRecord(z.enum(EFFECT_NAMES), names, {
  error: `It must be a map of lists, named ${EFFECT_NAMES.join(', ')}.`,
});

/** A call that ran earlier. What it leaves unsaid is as in the example itself. */
export const EarlierCall = callWith({
  ...whoFields,
  session: z.union([name, z.number().transform(String)], 'It must be a name, such as other.').optional(),
  ago: z
    .string(badAgo)
    .transform(spanMs)
    .pipe(z.number(badAgo).max(10 ** 13, badAgo))
    .optional(),
  failed: flag.optional(),
  times: z.int(badTimes).min(1, badTimes).max(MAX_TIMES, badTimes).optional(),
});
export type EarlierCall = z.output<typeof EarlierCall>;

const WrittenExample = callWith({
  name: z.union([name, z.number().transform(String)], 'It must be text.').optional(),
  ...whoFields,
  now: time.transform(Date.parse).optional(),
  effects: AssumedEffects.optional(),
  harness: name.optional(),
  after: z.array(EarlierCall, 'It must be a list of calls, each starting with "- ".').optional(),
  expect: word('allow', 'deny', 'hold'),
  shadow: word('deny', 'hold', 'warn', 'none').optional(),
  warn: flag.optional(),
  rule: name.optional(),
});
export type WrittenExample = z.output<typeof WrittenExample>;

export const ExampleList = z.array(WrittenExample, 'The file must be a list of examples, each starting with "- ".');
