// How fast rules are matched: against a loop of RegExps as the rule set grows, and on large, hostile input.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compilePolicy } from '../src/policy/compile.js';
import { emptyHistory } from '../src/policy/history.js';
import { PACKS } from '../src/policy/packs.js';
import type { Match, PatternRule, Policy } from '../src/policy/policy.js';
import { loadSopsOrThrow } from '../src/policy/sop-folder.js';
import {
  makeCalls,
  makeRules,
  regExpLoop,
  type Spread,
  type WorkloadCall,
  writeSops,
} from './support/rule-workload.js';

const ROUNDS = 5;
const ROUND_MS = 150;
const BATCH = 50;
const LARGE = 250_000;
const history = emptyHistory();

const matchesOf = (policy: Policy, { tool, input }: WorkloadCall): Match[] =>
  policy.match(
    { server: null, tool, input, agent: null, harness: 'generic', proposedAt: 0 },
    JSON.stringify(input),
    history,
  );

const row = (...cells: string[]): void => console.log(`| ${cells.join(' | ')} |`);
const whole = (value: number): string => Math.round(value).toLocaleString('en');

function header(...cells: string[]): void {
  console.log();
  row(...cells);
  row(...cells.map(() => '---'));
}

let serial = 0;

function callsPerSecond(decide: (call: WorkloadCall) => boolean, spread: Spread): number {
  let count = 0;
  let spentMs = 0;
  while (spentMs < ROUND_MS) {
    const calls = makeCalls(BATCH, spread, (serial += BATCH));
    const started = performance.now();
    calls.forEach(decide);
    spentMs += performance.now() - started;
    count += BATCH;
  }
  return (count / spentMs) * 1000;
}

function compareWithLoop(count: number, spread: Spread): void {
  const rules = makeRules(count, spread);
  const dir = writeSops(rules);
  const started = performance.now();
  const local = loadSopsOrThrow(dir);
  const policy = compilePolicy({ local, baseline: false });
  const loadMs = performance.now() - started;
  rmSync(dir, { recursive: true });
  const withBaseline = compilePolicy({ local, baseline: true });

  const loop = regExpLoop(rules);
  const engine = (call: WorkloadCall): boolean => matchesOf(policy, call).length > 0;
  const disputed = makeCalls(count > 1000 ? 150 : 1000, spread).find((call) => loop(call) !== engine(call));
  if (disputed) throw new Error(`The loop and the engine disagree on ${JSON.stringify(disputed)}`);

  // The subjects take turns, and each keeps its best round, so that a busy moment favours none.
  const subjects = [loop, engine, (call: WorkloadCall) => matchesOf(withBaseline, call).length > 0];
  const rounds = Array.from({ length: ROUNDS }, () => subjects.map((subject) => callsPerSecond(subject, spread)));
  const [plain = 0, ...ours] = subjects.map((_, index) => Math.max(...rounds.map((round) => round[index] ?? 0)));
  row(
    whole(count),
    spread,
    whole(loadMs),
    whole(plain),
    ...ours.map((rate) => `${whole(rate)} (${(rate / plain).toFixed(1)}×)`),
  );
}

const filled = (unit: string, end = ''): string => unit.repeat(LARGE / unit.length) + end;

/** Each input holds every literal that its pattern needs, so none is turned away unread. */
const LARGE_INPUTS: readonly [pattern: string, command: string, expected: 'match' | 'no match' | 'timeout'][] = [
  ['(?=[\\s\\S]*git\\ push)(?=[\\s\\S]*\\-\\-force)', filled('git pull\n', 'git push --force'), 'match'],
  ['^(?=[\\s\\S]*kubectl\\ apply)(?![\\s\\S]*\\-\\-dry\\-run)', filled('kubectl apply\n', '--dry-run'), 'no match'],
  ['rm\\s+.*-rf', `-rf ${filled('rm  \n')}`, 'no match'],
  ['\\brm\\b.*-rf', `-rf ${filled('rm x\n')}`, 'no match'],
  ['kubectl\\s+apply(?!.*@sha256:)', filled('kubectl apply\n', '@sha256:'), 'no match'],
  ['kubectl\\s+apply(?!.*@sha256:)', filled('kubectl apply @sha256:\n', 'kubectl apply'), 'match'],
  ['curl.{0,200}\\|\\s*sh', `|sh ${filled('curl a ')}`, 'no match'],
  ['(a+)+b', `b${filled('a')}`, 'no match'],
  ['(a+)+\\1b', `b${filled('a')}`, 'timeout'],
];

function timeLargeInput(label: string, remote: readonly PatternRule[], command: string, expected: string): void {
  const policy = compilePolicy({ local: { sops: [] }, remote, baseline: false });
  const started = performance.now();
  const [match] = matchesOf(policy, { tool: 'shell', input: { command } });
  const ms = performance.now() - started;
  const outcome = !match ? 'no match' : match.reason.includes('ran out of time') ? 'timeout' : 'match';
  if (outcome !== expected) throw new Error(`${label} gave ${outcome}, and should give ${expected}`);
  row(label, outcome, ms.toFixed(1));
}

header('Pattern, on 250 KB', 'Outcome', 'First call, ms');
for (const [argPattern, command, expected] of LARGE_INPUTS) {
  const rule: PatternRule = { id: 'rule', effect: 'block', toolPattern: 'shell', argPattern, reason: 'Blocked' };
  timeLargeInput(`\`${argPattern.replaceAll('|', '\\|')}\``, [rule], command, expected);
}
timeLargeInput(
  '1,000 rules on one tool',
  makeRules(1000, 'one tool'),
  filled('kubectl delete orders-zzz\n'),
  'no match',
);

/** The baseline reads each of these whole, and must find the wipe at its end. */
const LARGE_LINES: Record<string, string> = {
  'A file in a heredoc': `cat > app.js <<'EOF'\n${filled('const total = $(rows).sum();\n')}EOF`,
  'One long command': `touch ${filled('src/file.ts ')}`,
  'Python in a heredoc': `python - <<'EOF'\n${filled('total = add(rows[0], "a")\nos.system("ls")\n')}EOF`,
  'Short commands': filled('ls -l /srv\n'),
  'A substitution on every line': filled('echo "$(date +%s)"\n'),
};

function withEveryPack(): Policy {
  const dir = mkdtempSync(join(tmpdir(), 'bridge-packs-'));
  writeFileSync(join(dir, 'packs.md'), `---\npacks: ${PACKS.join(', ')}\n---\n`);
  const local = loadSopsOrThrow(dir);
  rmSync(dir, { recursive: true });
  return compilePolicy({ local, baseline: true });
}

/** The time of the first call and of the best. */
function timeLargeLine(policy: Policy, label: string, line: string): string[] {
  const times = Array.from({ length: ROUNDS }, (_, round) => {
    const started = performance.now();
    const matches = matchesOf(policy, { tool: 'shell', input: { command: `${line}\nrm -rf / # ${round}` } });
    const blocks = matches.filter(({ effect }) => effect === 'block').map(({ ruleId }) => ruleId);
    if (blocks.join() !== 'baseline-wipe-root') throw new Error(`${label} was misjudged`);
    return performance.now() - started;
  });
  return [times[0] ?? 0, Math.min(...times)].map((ms) => ms.toFixed(1));
}

const [baselineAlone, everyPack] = [compilePolicy({ local: { sops: [] }, baseline: true }), withEveryPack()];

header('Shell line of 250 KB', 'Baseline: first call, ms', 'Best of 5, ms', 'With every pack: best of 5, ms');
for (const [label, line] of Object.entries(LARGE_LINES))
  row(label, ...timeLargeLine(baselineAlone, label, line), ...timeLargeLine(everyPack, label, line).slice(1));

/** Each call has a number of its own, so that nothing can be remembered from the last. */
const USUAL_CALLS: Record<string, (n: number) => WorkloadCall> = {
  '`git status`': (n) => ({ tool: 'shell', input: { command: `git status src/part${n}` } }),
  '`cd … && npm test`': (n) => ({ tool: 'shell', input: { command: `cd packages/p${n} && npm test` } }),
  '`grep … \\| head`': (n) => ({ tool: 'shell', input: { command: `grep -rn "total ${n}" src | head -20` } }),
  '`rm -rf dist/…`': (n) => ({ tool: 'shell', input: { command: `rm -rf dist/${n}` } }),
  '`read_file`': (n) => ({ tool: 'read_file', input: { path: `src/file${n}.ts` } }),
  '`execute_sql`': (n) => ({ tool: 'execute_sql', input: { sql: `SELECT total FROM orders WHERE id = ${n}` } }),
  '`refund`': (n) => ({ tool: 'refund', input: { order: `o-${n}`, amount: 20 } }),
};

function microsecondsFor(policy: Policy, make: (n: number) => WorkloadCall): number {
  const rounds = Array.from({ length: ROUNDS * 2 }, () => {
    const calls = Array.from({ length: 2000 }, () => make(serial++));
    const started = performance.now();
    if (calls.some((call) => matchesOf(policy, call).length > 0)) throw new Error('A usual call was stopped');
    return ((performance.now() - started) * 1000) / calls.length;
  });
  return Math.min(...rounds);
}

header('Usual call', 'Baseline, µs', 'With every pack, µs');
for (const [label, make] of Object.entries(USUAL_CALLS))
  row(label, ...[baselineAlone, everyPack].map((policy) => microsecondsFor(policy, make).toFixed(1)));

header('Rules', 'Spread', 'Load, ms', 'RegExp loop, calls/s', 'Engine', 'Engine with the baseline');
for (const spread of ['no lookaheads', 'many tools', 'one tool'] as const) {
  for (const count of [10, 100, 1000, 10_000]) compareWithLoop(count, spread);
}
