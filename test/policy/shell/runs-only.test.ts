import { expect, it } from '@jest/globals';
import { parseCommandPattern, readShell, runsOnly } from '../../../src/policy/effects/shell/index.js';

const listed = ['npm test', 'git status', 'head', 'find', 'npx jest', 'timeout', 'export', 'printf'].map(
  parseCommandPattern,
);
const only = (input) => runsOnly(readShell(input)!, listed);

it.each([
  'npm test',
  '"npm" test -- --watch src/*.ts',
  'git status && npm test 2>&1 | head -5',
  'npm test >/dev/null 2>&-',
  'CI=1 npm test',
  'npm test $(git status)',
  'npx jest src',
  'timeout 60 npm test',
  'find . -name "*.ts" # ; rm x',
])('lifts %j', (command) => expect(only({ command })).toBe(true));

it.each([
  '',
  'npm',
  'npm testing',
  'npm install test',
  'npm $X',
  'NPM test',
  'jest',
  'npx rimraf jest',
  'npm test; rm x',
  'npm test\nrm x',
  'npm test $(rm x)',
  'npm test <(rm x)',
  'npm test > out',
  'npm test >& out',
  'npm test 3<> out',
  'npm test &>> out',
  '{ npm test; } > out',
  '> out; npm test',
  'npm test > "$F"',
  'head < /dev/tcp/localhost/9',
  'sudo npm test',
  './npm test',
  'sh -c "npm test"',
  'timeout 5 rm x',
  'find . -exec rm {} +',
  'PATH=. npm test',
  'PATH=.; npm test',
  'export "PATH=."; npm test',
  'printf -v PATH .; npm test',
  'NODE_OPTIONS=--require=./a.js npm test',
  'for PATH in .; do npm test; done',
  'head ${NODE_OPTIONS:=a}; npm test',
  '((PATH=1)); npm test',
  'head ${X@P}',
  "[[ 'a[$(rm x)]' -eq 1 ]] && npm test",
  'npm() { git status; }; npm test',
  'npm test "',
])('does not lift %j', (command) => expect(only({ command })).toBe(false));

it('looks at every argument that shapes the command', () => {
  expect(only({ command: ['npm', 'test'] })).toBe(true);
  expect(only({ command: 'npm', args: ['test'] })).toBe(true);
  expect(only({ command: 'npm test', cmd: 'rm x' })).toBe(false);
  expect(only({ command: 'npm test', env: { NODE_OPTIONS: '-r ./a.js' } })).toBe(false);
});
