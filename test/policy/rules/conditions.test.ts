import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { loadSops } from '../../../src/policy/sop-folder.js';
import { cli, ROOT, scratch } from '../../support/cli.js';
import { call, matches, outcome, policyOf, policyOfFiles, shell, sop } from '../support.js';

const KNOWN = { user: 'ana', groups: ['finance'], now: Date.parse('2027-01-08T17:30:45.250Z') };

/** `true`, `false`, or why it is in doubt. */
function truthOf(condition, one = call('t', {}, KNOWN)) {
  const [match] = matches(policyOf(`deny_tools: ${one.tool}`, `when: (${condition})`), one);
  return match ? (/could not be decided \((.*)\)/.exec(match.reason)?.[1] ?? true) : false;
}

const FUNCTION_EXAMPLES = [
  'has(input.to) && !has(input.cc)',
  'size(input.to) == 2 && input.sql.size() == 12',
  'type(input.to) == list',
  'input.to.all(a, a.endsWith("@example.com"))',
  'input.to.exists(a, a != "") && input.to.exists_one(a, a.startsWith("bo"))',
  'input.to.filter(a, a.startsWith("bo")) == ["bo@example.com"]',
  'input.to.map(a, size(a)) == [15, 14]',
  'cel.bind(n, size(input.to), n > 1 && n < 5)',
  'input.sql.contains("TABLE")',
  'input.sql.startsWith("DROP") && input.sql.endsWith(" t")',
  'input.sql.matches(r"(?i)\\bdrop\\b")',
  '"Ab".lowerAscii() == "ab" && "Ab".upperAscii() == "AB"',
  '" a ".trim() == "a"',
  'input.sql.indexOf(" ") == 4 && input.sql.lastIndexOf(" ") == 10',
  'input.sql.substring(5, 10) == "TABLE"',
  'input.sql.split(" ").join("_") == "DROP_TABLE_t"',
  'int(input.amount) == 12 && double("12.5") == input.amount',
  'string(input.amount) == "12.5" && bool("true")',
  'now > timestamp("2027-01-01T00:00:00+01:00")',
  'now - timestamp("2027-01-08T16:00:00Z") > duration("1h30m")',
  'now.getFullYear() == 2027',
  'now.getMonth() == 0',
  'now.getDate("Asia/Tokyo") == 9',
  'now.getDayOfMonth() == 7',
  'now.getDayOfYear() == 7',
  'now.getDayOfWeek("Europe/Berlin") == 5',
  'now.getHours("Europe/Berlin") == 18 && now.getMinutes("+05:30") == 0',
  'now.getSeconds() == 45 && now.getMilliseconds() == 250',
];

it('has an example of every function that the docs list', () => {
  const [, table] = readFileSync(join(ROOT, 'docs/conditions.md'), 'utf8').split(/^\| For +\| Functions/m);
  const names = [...table.matchAll(/`([\w.]+)`/g)].map(([, name]) => name);
  expect(names.length).toBeGreaterThan(25);
  expect(names.filter((name) => !FUNCTION_EXAMPLES.some((example) => example.includes(`${name}(`)))).toEqual([]);
});

it.each(FUNCTION_EXAMPLES)('finds %s true', (example) => {
  const input = { amount: 12.5, to: ['ann@example.com', 'bo@example.com'], sql: 'DROP TABLE t' };
  expect(truthOf(example, call('t', input, KNOWN))).toBe(true);
});

it.each([
  ['user != "ana"', {}, 'the user is not known here'],
  ['user == "ana"', { user: '' }, 'the user is not known here'],
  ['user == null', { user: 'ana' }, false],
  ['"ops" in groups', { user: 'ana' }, "the user's groups are not known here"],
  ['"ops" in groups', { groups: [] }, false],
  ['now.getHours() > 30', {}, 'the time is not known here'],
  ['user != "ana" && tool == "other"', {}, false],
  ['agent == null && null == server', {}, true],
])('makes of %s with %j: %s', (condition, facts, truth) => {
  expect(truthOf(condition, call('t', {}, facts))).toBe(truth);
});

it('grants no exception to a user who is not known', () => {
  const policy = policyOfFiles({
    'a.md': sop('review_before: shell'),
    'b.md': sop('allow_commands: ls', 'when: user != "guest"'),
  });
  expect([outcome(policy, shell('ls', { user: 'ana' })), outcome(policy, shell('ls'))]).toEqual(['allow', 'hold']);
});

it.each([
  ['"git push" in effects.commands', 'cd x && git push', true],
  ['effects.writes.exists(path, path.endsWith(".lock"))', 'echo x > a.lock', true],
  ['effects.writes.size() > 0', 'ls', false],
  ['"git push" in effects.commands', '$(cat x) push', expect.stringContaining('effects.commands cannot be checked')],
])('makes of %s for %s: %s', (condition, command, truth) => {
  expect(truthOf(condition, shell(command))).toEqual(truth);
});

it.each([
  'input.sql.matches("(?i)drop")',
  'matches(input.sql, "(?is)^drop.table")',
  'input.sql.matches("(?" + "i)drop") && ( input.sql ) . matches ( "^(?!x)" )',
  'input.n * 100 + 1 == 701 && input.n / 2 == 3.5 && input.n % 2 == 1 && 10 - input.n == 3',
  'size(input.sql) / 4 == 3 && input.n % 2.0 == 1.0',
  'timestamp(input.n) < now',
  'agent in ["a", null] && !(server in ["a", "b"]) && (agent == null ? "" : agent) == "" && agent != input.sql',
  'type(server) == null_type && [agent, server].all(name, name == null) && agent == server',
  '(now - timestamp("2027-01-07T17:00:00Z")).getHours() == 24',
  'now.getHours("+05:30") == 23 && now.getMinutes("-03:30") == 0 && now.getDate("Pacific/Auckland") == 9',
  'timestamp("2027-07-01T12:00:00Z").getHours("America/New_York") == 8',
])('decides %s', (condition) => {
  expect(truthOf(condition, call('t', { sql: 'DROP\nTABLE t', n: 7 }, KNOWN))).toBe(true);
});

it("tells the time in an hour that the machine's own zone skips", async () => {
  const cwd = scratch({
    'a.md': sop('deny_tools: t', 'when: now.getHours("Asia/Tokyo") == 2 && now.getDayOfYear() == 85'),
  });
  const args = ['policy', 'explain', 't', '--sops', '.', '--now', '2027-03-28T02:30+09:00'];
  expect((await cli(args, { cwd, env: { TZ: 'Europe/Berlin' } })).stdout).toMatch(/^DENY\n.*without it\.\n/);
});

it.each([
  ['input.a.matches("(")', 'not a JavaScript regex'],
  ['input.a.matches("a(?i)b")', 'can only start it'],
  ['input.a.matches("(?P<n>a)")', 'not a JavaScript regex'],
  ['input.a.matches(r"\\Adrop\\z")', 'uses \\A'],
  ['input.a.matches(r"\\p{L}")', 'uses \\p'],
  ['input.a.matches("[[:digit:]]")', 'uses [:digit:]'],
  ['input.a.matches("\\bdrop\\b")', 'raw string'],
  ['input.l.exists(x, matches(x, "*"))', 'not a JavaScript regex'],
  ['now.getHours("Europe/Berln") > 1', 'not a time zone'],
  ['now.getHours("BST") > 1', 'not a time zone'],
  ['now > timestamp("2027-01-01")', 'ISO 8601'],
  ['now - timestamp(input.at) > duration("1d")', 'Invalid duration'],
  ['input.a > int("ten")', 'cannot convert'],
  ['input.due < now', 'never a time'],
  ['input.due.getHours() > 1', 'never a time'],
  ['now.getDayOfWeek() == "Friday"', 'no such overload'],
  ['now.getDayOfWeek("UTC") in [6, 7]', 'from 0 to 6'],
  ['12 == now.getMonth()', 'from 0 to 11'],
  ['type(input.n) == int', 'always a double'],
  ['user.email == "a"', 'string'],
  ['agent.name == "a"', 'string'],
  ['groups == "ops"', 'no such overload'],
  ['effects.write.size() > 0', 'write'],
  ['input.a.toLowerCase() == "a"', 'toLowerCase'],
  ['user', 'not true or false'],
])('reports %s at load', (condition, message) => {
  const { problems } = loadSops(scratch({ 'a.md': sop('deny_tools: t', `when: ${condition}`) }));
  expect(problems).toMatchObject([{ line: 3, severity: 'error' }]);
  expect(problems[0].message.replace(condition, '')).toContain(message);
});
