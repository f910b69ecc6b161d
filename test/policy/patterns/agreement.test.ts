import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { Automaton } from '../../../src/policy/patterns/automaton.js';
import { Budget } from '../../../src/policy/patterns/budget.js';
import { parsePattern, Pattern } from '../../../src/policy/patterns/pattern.js';
import { call, matches, remotePolicy } from '../support.js';

const seed = 20270104;

// Chosen where regex engines differ: what counts as a space, a line break, a word or one character.
const CHARACTERS = [...'abn_1 -\n\r\t\v\\"\u00a0\u2028\ufeffé😀', '\ud83d', '\ude00', 'abb', 'bab', 'a b'];
const ATOMS = String.raw`a b n abb bab a\ b . \s \S \w \W \d [ab] [^a] [\s\S] [^] [] \n \t \\ \- 😀 [😀] \ud83d \x61 \p \ca é " ]`;

const { pattern } = fc.letrec((tie) => ({
  pattern: fc
    .array(fc.array(tie('term'), { maxLength: 4 }), { minLength: 1, maxLength: 2 })
    .map((branches) => branches.map((terms) => terms.join('')).join('|')),
  term: fc.oneof(
    { maxDepth: 2, depthIdentifier: 'pattern' },
    {
      weight: 6,
      arbitrary: fc.tuple(fc.constantFrom(...ATOMS.split(/(?<!a\\) /)), tie('repeat')).map((parts) => parts.join('')),
    },
    { weight: 1, arbitrary: fc.constantFrom('^', '$', '\\b', '\\B') },
    {
      weight: 1,
      arbitrary: fc
        .tuple(fc.constantFrom('(', '(?:'), tie('pattern'), fc.constantFrom('', '', '?', '*', '{2}'))
        .map(([open, inner, repeat]) => `${open}${inner})${repeat}`),
    },
    {
      weight: 1,
      arbitrary: fc
        .tuple(fc.constantFrom('(?=', '(?!', '(?<=', '(?<!', '(?=[\\s\\S]*', '(?!.*'), tie('pattern'))
        .map(([open, inner]) => `${open}${inner})`),
    },
  ),
  repeat: fc.constantFrom('', '', '', '', '*', '+', '?', '+?', '{2}', '{1,3}', '{2,}', '{0}'),
}));

const text = fc.array(fc.constantFrom(...CHARACTERS), { maxLength: 7 }).map((parts) => parts.join(''));
const texts = fc.array(text, { minLength: 12, maxLength: 12 });

it('the automaton agrees with RegExp', () => {
  const verdicts = { true: 0, false: 0 };
  fc.assert(
    fc.property(pattern, fc.boolean(), texts, (source, dotAll, subjects) => {
      const automaton = new Automaton(parsePattern(source), { backward: false, dotAll });
      const native = new RegExp(source, dotAll ? 's' : '');
      return subjects.every((subject) => {
        verdicts[native.test(subject)]++;
        return automaton.scan(subject, new Budget(Infinity), () => true) === native.test(subject);
      });
    }),
    { seed, numRuns: 2000 },
  );
  expect(Math.min(verdicts.true, verdicts.false)).toBeGreaterThan(3000);
});

it("the shortcut for Intutic's generated patterns agrees with RegExp", () => {
  const demand = fc.tuple(fc.constantFrom('=', '!'), fc.constantFrom('', 'a', 'abb', 'a\\ b', '\\-', 'a|n', 'b+'));
  fc.assert(
    fc.property(fc.constantFrom('', '^'), fc.array(demand, { maxLength: 3 }), texts, (anchor, demands, subjects) => {
      const source = anchor + demands.map(([sign, literal]) => `(?${sign}[\\s\\S]*${literal})`).join('');
      const compiled = new Pattern(source);
      return subjects.every(
        (subject) => compiled.test(subject, new Budget(Infinity)) === new RegExp(source).test(subject),
      );
    }),
    { seed, numRuns: 300 },
  );
});

it('a text that matches holds the literals that its pattern is said to need', () => {
  fc.assert(
    fc.property(pattern, texts, (source, subjects) => {
      const { literals } = new Pattern(source);
      return subjects
        .filter((subject) => new RegExp(source, 's').test(subject))
        .every((subject) => literals.every((anyOf) => anyOf.some((literal) => subject.includes(literal))));
    }),
    { seed, numRuns: 1000 },
  );
});

it('an indexed policy agrees with a loop of RegExps', () => {
  const literal = fc.constantFrom('', 'abb', 'bab', 'a b', '(abb|bab)', 'b\\nb', 'abbab');
  const rule = fc.record({
    effect: fc.constantFrom('block', 'hold', 'warn'),
    toolPattern: fc.constantFrom(
      '^shell$',
      'shell',
      'Shell',
      '.*',
      '^(shell|bash)$',
      '^mcp__ops__',
      '^(?!bash)',
      'sh$',
    ),
    argPattern: fc.tuple(literal, pattern).map(([first, rest]) => `${first}(?:${rest})`),
  });
  const proposed = fc.record({
    tool: fc.constantFrom('shell', 'bash', 'Shell', 'mcp__ops__shell'),
    server: fc.constantFrom(null, 'ops'),
    value: text,
  });
  // Built from the value itself, and not by decoding its JSON.
  const withWhitespace = (value) =>
    `{"v":"${[...value].map((one) => (/[\t-\r]/.test(one) ? one : JSON.stringify(one).slice(1, -1))).join('')}"}`;

  fc.assert(
    fc.property(
      fc.array(rule, { minLength: 20, maxLength: 30 }),
      fc.array(proposed, { minLength: 20 }),
      (rules, calls) => {
        const policy = remotePolicy(...rules);
        for (const { tool, server, value } of calls) {
          const names = server ? [tool, `mcp__${server}__${tool}`] : [tool];
          const fires = ({ effect, toolPattern, argPattern }) =>
            names.some((name) => new RegExp(toolPattern).test(name)) &&
            (new RegExp(argPattern).test(JSON.stringify({ v: value })) ||
              (effect !== 'warn' && new RegExp(argPattern, 's').test(withWhitespace(value))));
          expect(matches(policy, call(tool, { v: value }, { server })).map(({ ruleId }) => ruleId)).toEqual(
            rules.flatMap((one, index) => (fires(one) ? `r${index}` : [])),
          );
        }
      },
    ),
    { seed, numRuns: 60 },
  );
});
