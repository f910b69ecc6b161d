import { basename } from 'node:path';
import { expect, it } from '@jest/globals';
import { ruleNames } from '../../src/tools/candidate.js';
import { readExamples } from '../../src/tools/examples/read.js';
import { runExamples } from '../../src/tools/examples/run.js';
import { scratch } from '../support/cli.js';
import { candidate } from './support.js';

const rules = candidate({
  push: 'deny_commands: git push, git gc',
  review: 'review_before: bash\nallow_commands: ls',
  note: 'title: WARN:shell WHERE sudo:Root.',
  trial: 'mode: shadow\nmax_calls: pay <= 3',
  harness: 'allow_harnesses: mastra\nroles: web\nwhen: tool == "fetch"',
});
const read = (text, name = 'a.test.yaml') => readExamples(scratch({ [name]: text }), ruleNames(rules.sops));

function run(text) {
  const { examples, problems } = read(text);
  expect(problems).toEqual([]);
  return runExamples(rules, examples);
}

it.each([
  ['a.test.yaml', '\ufeff- command: git push\r\n  expect: DENY\r\n'],
  ['team/a_test.YML', '---\n# None yet.\n---\n- { command: "git push", expect: deny }'],
  ['a.test.json', '[\n\t{\n\t\t"command": "git push",\n\t\t"expect": "deny"\n\t}\n]'],
  ['a.test.yaml', "- name: it isn't allowed # why\n  command: git push # why\n  expect: deny"],
  ['a.test.yaml', '# Pushes\r- command: git push\r  expect: deny\r'],
  ['tests.yaml', '- <<: { expect: deny }\n  command: git push'],
])('reads %s as it was saved', (name, text) => {
  expect(read(text, name)).toMatchObject({ examples: [{ command: 'git push', expect: 'deny' }], problems: [] });
});

it.each([
  ['- command: ls\n  expect: allow\n  agnet: x', 3, 'agnet: Unknown field. Did you mean "agent"?'],
  ['\n- command: ls', 2, 'expect: It must be one of allow, deny, hold.'],
  ['- expect: allow', 1, 'The call needs a command or a tool.'],
  ['- expect: allow\n  command: true', 2, 'Put it in quotes.'],
  ['- expect: allow\n  command: git commit -m fix: it', 2, 'single quotes'],
  ['- expect: allow\n  command: ! git push', 2, 'single quotes'],
  ['- expect: allow\n  command: echo "a #b" && git push', 2, 'would drop part'],
  ['- expect: allow\n  command: git push\n  expect: deny', 3, 'unique'],
  ['- command: ls\n  input: {}\n  expect: allow', 2, 'give only one'],
  ['- tool: a\n  input: ls\n  expect: allow', 2, 'map of arguments'],
  ['- tool: a\n  expect: deny\n  rule: psh', 3, 'Did you mean "push"?'],
  ['- tool: a\n  expect: deny\n  after:\n    - tool: a\n      times: 0', 5, 'times: It must be a whole number'],
  ['- tool: a\n  expect: deny\n  after:\n    - npm test', 4, 'A call is a map'],
  ['command: ls\nexpect: allow', 1, 'must be a list'],
  ['- command: ls\n\texpect: allow', 2, 'indented with spaces'],
  ['- *nothing', 1, 'alias'],
  [Buffer.from('- tool: a', 'utf16le'), 1, 'UTF-8'],
])('refuses %j at its line', (text, line, message) => {
  expect(read(text).problems).toMatchObject([{ line, message: expect.stringContaining(message) }]);
});

it.each([
  ['{ command: git push, expect: deny, rule: push.deny_commands }', []],
  ['{ command: git push, expect: deny, rule: note }', ['Expected the rule note, but got push.deny_commands.']],
  ['{ command: ls, expect: hold }', ['Expected hold, but got allow.']],
  ['{ command: sudo ls, expect: allow, warn: true, rule: note }', []],
  ['{ command: sudo ls, expect: allow, warn: false }', ['Expected no warning, but got one.']],
  ['{ command: ls, expect: allow, warn: true }', ['Expected a warning, but got none.']],
  ['{ tool: pay, after: [{ tool: pay, times: 3 }], expect: allow, shadow: deny, rule: trial }', []],
  [
    '{ tool: pay, after: [{ tool: pay, times: 2 }], expect: allow, shadow: deny }',
    ['Expected shadow: deny, but got none.'],
  ],
  ['{ tool: mcp__ops__bash, command: df, expect: hold, rule: review }', []],
  ['{ tool: fetch, agent: web, expect: deny }', []],
  ['{ tool: fetch, agent: web, harness: mastra, expect: allow }', []],
  ['{ tool: fetch, agent: db, expect: allow }', []],
])('judges %s', (example, misses) => {
  expect(run(`- ${example}`).results).toMatchObject([{ misses }]);
});

it('tells apart the items of a list when it looks for unreached rules', () => {
  const { unreached } = run(`
    - { command: sudo git push, expect: deny }
    - { tool: bash, command: ls, expect: allow }
    - { tool: fetch, expect: deny }`);
  expect(unreached.map(({ file, text }) => `${basename(file)} ${text}`)).toEqual([
    'push.md deny_commands: git gc',
    'review.md review_before: bash',
    'trial.md max_calls: pay <= 3',
  ]);
});
