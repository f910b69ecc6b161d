import { describe, expect, it } from '@jest/globals';
import { withoutDeadlines } from '../../support/without-deadlines.js';

withoutDeadlines();
const { judgeByRules } = await import('../../../src/core/judge.js');
const { compilePolicy } = await import('../../../src/policy/compile.js');
const { emptyHistory } = await import('../../../src/policy/history.js');
const { proposed } = await import('../../support/gate.js');

const baseline = compilePolicy({ local: { sops: [] }, baseline: true });
const decide = (command) => judgeByRules(baseline, proposed({ command }), emptyHistory()).decision;
const fill = (piece) => piece.repeat(250_000 / piece.length);

describe.each([
  ['short commands', fill('ls -la; ')],
  ['one pipeline', `${fill('cat | ')}cat`],
  ['commands in a wrapped shell', `sudo bash -c '${fill('make all; ')}'`],
  ['substitutions', fill('echo "$(date +%s) ok"\n')],
  ['one word of variables', `echo "${fill('$a ')}"`],
  ['one list of files', `git add ${fill('src/a.ts ')}`],
  ['one quoted word that looks nested', `echo '${fill('$( ')}'`],
  ['a here-document that looks nested', `cat > a <<'EOF'\n${fill('rm -rf / $(x\n')}EOF`],
  ['a here-document of minified code', `cat > a.js <<EOF\n${fill('a=b<<2;')}\nEOF`],
  ['text in nested substitutions', `x="$(echo "$(echo "${fill('some text\n')}")")"`],
  ['a commit message', `git commit -m "$(cat <<EOF\n${fill('It (is) $x\n')}EOF\n)"`],
])('250 KB of %s', (_name, line) => {
  it('is allowed', () => expect(decide(line)).toBe('allow'));
  it('is denied for its last command', () => expect(decide(`${line}\nrm -rf /`)).toBe('deny'));
});

it('reads a script with CRLF line ends', () => expect(decide('cd app\r\nrm -rf /\r\nls\r\n')).toBe('deny'));
