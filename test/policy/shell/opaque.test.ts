import { expect, it } from '@jest/globals';
import { withoutDeadlines } from '../../support/without-deadlines.js';

withoutDeadlines();
const { parseCommandPattern, readShell, runsCommand } = await import('../../../src/policy/effects/shell/index.js');

it.each([
  '$X -rf /',
  '"$X" a',
  '$(which rm) a',
  '/bin/r? a',
  '$DIR/ls',
  'sudo "$@"',
  'eval "$X"',
  'sh -c "ls $X"',
  'cat a | sh',
  'cat a | (cd b && bash)',
  'cat a | xargs sh -c',
  'cat a | xargs sudo',
  'cat a | xargs -I% sh -c %',
  'find . -exec {} \\;',
  'source <(cat a)',
  'sh /dev/fd/3 3<<< ls',
  'ls > >(sh)',
  'f() { sh; }',
  'exec <<< ls; sh',
])('a program in %j is computed', (command) => expect(readShell({ command })?.opaque).toMatch('computed at run time'));

it.each(['echo "a', 'if a; then b', 'a && ', 'echo $(if)', "sh -c '('"])('%j does not parse', (command) =>
  expect(readShell({ command })?.opaque).toMatch('does not parse'),
);

it.each([
  'ls $HOME *.ts "$(pwd)"',
  '[ -f a ] && cat a',
  '"$VENV/bin/python" a.py',
  '~/bin/tool',
  'source .venv/bin/activate',
  'bash build.sh',
  `echo $(( "$(grep -c 'a' b)" + $((1 + 2)) * \`nproc\` + \${#a[@]} + a[$(id -u)] ))`,
  'bash --version',
  'echo ls | sh',
  'ssh -T host',
  'cat a | xargs grep b',
  'find . -exec grep a {} +',
  'for i in {1..100000}; do touch a$i; done',
  "git commit -m \"$(cat <<'EOF'\nIt's (done)\nEOF\n)\"",
])('%j is known', (command) => expect(readShell({ command })?.opaque).toBeUndefined());

it.each([
  ['quotes', "echo $(( '$(rm -rf /)' ))"],
  ['depth', `echo $((${'-'.repeat(3000)}$(rm -rf /)))`],
])('does not let arithmetic hide a command by %s', (_name, command) =>
  expect(readShell({ command })?.cutShort).toBe(true),
);

const fill = (piece) => piece.repeat(250_000 / piece.length);

it.each([
  ['evals', `${fill('eval ')}ls`],
  ['wrappers', `${fill('sudo ')}ls`],
  ['braces', `echo ${fill('{a,b}')}`],
  ['a few braces', `echo ${'{a,b}'.repeat(40)}`],
  ['substitutions', fill('$(')],
  ['substitutions that only seem closed', fill('$(")" ')],
  ['arithmetic', fill('$((1) ')],
  ['subshells', `${fill('( ')}ls`],
  ['defaults', `echo ${'${a:-'.repeat(20_000)}${'}'.repeat(20_000)}`],
])('gives up on too many of %s, and keeps what it has read', (_name, tail) => {
  const reading = readShell({ command: `rm -rf x; ${tail}` })!;
  expect(reading.opaque).toMatch(/too long|too deeply|computed|does not parse/);
  expect(reading.cutShort).toBe(true);
  expect(runsCommand(reading, parseCommandPattern('rm -rf'))).toBe(true);
});

it.each([
  ['a here-document', `cat > a <<EOF\n${fill('some $text\n')}EOF`],
  ['a script', fill('echo hello world\n')],
  ['a list of files', `ls ${fill('a.ts ')}`],
])('reads to the end of %s of 250 KB', (_name, head) => {
  const reading = readShell({ command: `${head}\nrm -rf x` })!;
  expect(reading.opaque).toBeUndefined();
  expect(runsCommand(reading, parseCommandPattern('rm -rf'))).toBe(true);
});
