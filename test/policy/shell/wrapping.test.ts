import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { Effects } from '../../../src/policy/effects/effects.js';
import { parseCommandPattern, readShell, runsCommand, runsOnly } from '../../../src/policy/effects/shell/index.js';

const actionsOf = (input) => new Effects({ server: null, tool: 'shell', input }).actions;

const settings = { seed: 20_240_611, numRuns: 1500 };
const single = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
const double = (text) => `"${text.replace(/["$`\\]/g, '\\$&')}"`;

const denied = fc.constantFrom(
  { rule: 'rm -rf', action: 'wipe_root', words: ['rm', '-fr', '/'] },
  { rule: 'rm -rf', action: 'wipe_root', words: ['/bin/rm', '/', '--force', '-R'] },
  { rule: 'git push --force', action: 'force_push', words: ['git', '-C', 'repo', 'push', '-uf'] },
  { rule: 'kubectl delete', action: 'destroy', words: ['kubectl', '-n', 'prod', 'delete', 'pod', 'a'] },
);
const spelling = fc.constantFrom(
  (word) => word,
  single,
  double,
  (word) => `\\${word}`,
  (word) => `$'${word}'`,
  (word) => `${word[0]}""${word.slice(1)}`,
);
/** Each goes before one simple command. */
const prefix = fc.constantFrom(
  ...`sudo -u root, doas, env -i A=1, timeout -k 1 5, nice -n 5, nohup, command, exec, busybox, stdbuf -oL, flock lock,
    xargs -r, setsid, docker exec -it web, kubectl exec pod --, npx -y, /usr/bin/time -p`.split(/,\s+/),
);
/** Each takes any line and gives a line that still runs it. */
const shape = fc.constantFrom(
  (line) => `true && {\n${line}\n}`,
  (line) => `ls | (\n${line}\n) | cat`,
  (line) => `for i in 1 2; do\n${line}\ndone`,
  (line) => `if false; then :; else\n${line}\nfi`,
  (line) => `case a in a)\n${line}\n;; esac`,
  (line) => `f() {\n${line}\n}; f`,
  (line) => `echo "$(\n${line}\n)"`,
  (line) => `a=\${b:-$(\n${line}\n)}`,
  (line) => `cat <(\n${line}\n)`,
  (line) => `echo \`${line.replace(/[`\\$]/g, '\\$&')}\``,
  (line) => `sh -c ${single(line)}`,
  (line) => `sudo bash -lc ${double(line)}`,
  (line) => `eval ${double(line)}`,
  (line) => `ssh host ${single(line)}`,
  (line) => `su root -c ${single(line)}`,
  (line) => `trap ${single(line)} EXIT`,
  (line) => `bash <<< ${double(line)}`,
  (line) => `printf %s ${single(line)} | sh`,
  (line) => `bash <<'END${line.length}'\n${line}\nEND${line.length}`,
  (line) => `find . -name a -exec sh -c ${single(line)} \\;`,
);

const wrapped = fc
  .tuple(denied, spelling, fc.array(prefix, { maxLength: 3 }), fc.array(shape, { maxLength: 5 }))
  .map(([{ words, ...expected }, spell, prefixes, shapes]) => ({
    ...expected,
    command: shapes.reduce((line, wrap) => wrap(line), [...prefixes, ...words.map(spell)].join(' ')),
  }));

it('never frees a denied command by wrapping it', () => {
  const others = 'true false : ls cat echo printf sh bash sudo env find eval ssh xargs'.split(' ');
  const allowed = others.map(parseCommandPattern);
  fc.assert(
    fc.property(wrapped, ({ rule, action, command }) => {
      const reading = readShell({ command })!;
      expect(runsCommand(reading, parseCommandPattern(rule))).toBe(true);
      expect(actionsOf({ command })).toContain(action);
      expect(runsOnly(reading, allowed)).toBe(false);
    }),
    settings,
  );
});

it('never takes quoted text for a command', () => {
  fc.assert(
    fc.property(wrapped, fc.constantFrom(single, double), ({ command }, quote) => {
      const reading = readShell({ command: `echo ${quote(command)}` })!;
      expect([...reading.programs]).toEqual(['echo']);
      expect(reading.opaque).toBeUndefined();
    }),
    settings,
  );
});

it('reads any jumble of shell syntax without a fault, and still sees the line before it', () => {
  const piece = fc.constantFrom(
    ...'$( ) ${ } { , " \' ` \\ << <<< | & ; (( [[ ]] a 1 .. = -c sh eval if \n'.split(' '),
    ' ',
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
      const input = { command: `rm -rf /\n${pieces.join('')}` };
      const reading = readShell(input)!;
      // Arithmetic that may hide a command is given up on.
      if (!input.command.includes('((')) expect(reading.cutShort).toBe(false);
      expect(actionsOf(input)).toContain('wipe_root');
    }),
    settings,
  );
});
