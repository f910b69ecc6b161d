// What the gate adds to a policy's own matching, and how masking grows with its input.
import { judgeByRules } from '../src/core/judge.js';
import { maskInput } from '../src/core/input/mask.js';
import { compilePolicy } from '../src/policy/compile.js';
import { emptyHistory } from '../src/policy/history.js';
import { loadSops } from '../src/policy/sop-folder.js';

const NO_RULES = compilePolicy({ local: loadSops(undefined), baseline: false });
const history = emptyHistory();

/** The best of several rounds, since other work can only slow one down. */
function microseconds(work: () => unknown): number {
  const rounds = Array.from({ length: 5 }, () => {
    const start = performance.now();
    let runs = 0;
    for (let batch = 1; performance.now() - start < 40; batch *= 2) {
      for (let run = 0; run < batch; run += 1) work();
      runs += batch;
    }
    return ((performance.now() - start) * 1000) / runs;
  });
  return Math.min(...rounds);
}

const file = (piece: string, kib: number): object => ({ content: ''.padEnd(kib * 1024, piece) });
const CODE = 'export function total(items) {\n  return items.reduce((sum, item) => sum + item.price * 1.25, 0);\n}\n';
const HOSTILE = ['eyJ-', 'token=', 'token="a', ' -p', '://a:', '4111 ', '-----BEGIN PRIVATE ' + 'KEY-----   '];

const INPUTS: [string, object][] = [
  ['a command', { command: 'kubectl get pods -n web -o json | jq .items', timeout: 30 }],
  ['1,000 records', { rows: Array.from({ length: 1000 }, (_, id) => ({ id, name: `row ${id}`, tags: ['a', 'b'] })) }],
  ...[1, 100, 1000].map((kib): [string, object] => [`${kib} KiB of code`, file(CODE, kib)]),
  ...HOSTILE.flatMap((piece) =>
    [80, 800].map((kib): [string, object] => [`${kib} KiB of \`${piece}\``, file(piece, kib)]),
  ),
];

console.log('| Input | `JSON.stringify`, µs | `judgeByRules`, no rules | `maskInput` |\n| --- | --- | --- | --- |');
for (const [name, input] of INPUTS) {
  const call = { server: null, tool: 'shell', input, agent: null, harness: 'generic', proposedAt: 0, sessionId: null };
  const base = microseconds(() => JSON.stringify(input));
  const ratios = [() => judgeByRules(NO_RULES, call, history), () => maskInput(input)].map(
    (work) => `${(microseconds(work) / base).toFixed(1)}×`,
  );
  console.log(`| ${name} | ${base.toFixed(2)} | ${ratios.join(' | ')} |`);
}
