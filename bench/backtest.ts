// The rate and peak memory of `policy backtest`, run as a user would run it, as the journal grows tenfold.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { JournalEvent } from '../src/journal/events.js';
import { openJournal } from '../src/journal/store/open.js';

const SIZES = [100_000, 1_000_000];
const BATCH = 1000;
/** Sessions overlap in waves that are wider than the backtest keeps in memory, so it must use its disk. */
const WAVE = 5000;
const CALLS_PER_SESSION = 10;
const MAIN = fileURLToPath(new URL('../src/cli/main.js', import.meta.url));
const REPORT_PEAK = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

/** Each candidate, with the share of the verdicts that it must change. */
const CANDIDATES = [
  { name: 'One command is denied', rule: 'deny_commands: git push', share: 0.1 },
  { name: 'Every verdict changes', rule: 'deny_tools: shell', share: 1 },
  { name: 'A count for each session', rule: 'max_calls: shell <= 8', share: 0.2 },
];

const commandOf = (n: number): string =>
  n % 10 === 0 ? `git -C /srv/app-${n} push origin main` : `grep -rn "order ${n}" src | head -${n % 50}`;

/** An allowed call and its end. */
function eventsOf(n: number): JournalEvent[] {
  const at = new Date(Date.UTC(2026, 0, 1) + n * 100).toISOString();
  const session_id = `session-${Math.floor(n / (WAVE * CALLS_PER_SESSION))}-${n % WAVE}`;
  const call = {
    at,
    session_id,
    turn_id: `turn-${n}`,
    thread_id: 'main',
    source_event_id: `m${n}`,
    tool_call_id: 'c1',
  };
  return [
    {
      event: 'verdict',
      ...call,
      ...{ agent: 'ops', server: 'ops', tool: 'shell', input: { command: commandOf(n) }, input_hash: '0'.repeat(64) },
      ...{ actions: [], writes: false, proposed_at: at, harnessType: 'trueforge-server', source: 'watcher' as const },
      ...{ decision: 'allow', code: 'ALLOWED', policy_hash: '0'.repeat(64) },
    },
    { event: 'finished', ...call, ran: true, ok: true, finished_at: at },
  ];
}

async function growJournal(store: string, from: number, to: number): Promise<void> {
  const journal = await openJournal(store, { create: true });
  for (let start = from; start < to; start += BATCH) {
    await journal.append(Array.from({ length: BATCH }, (_, index) => eventsOf(start + index)).flat());
  }
  await journal.close();
}

async function measure(args: string[], store: string): Promise<{ lines: number; seconds: number; peakMb: number }> {
  const started = performance.now();
  const child = spawn(process.execPath, ['--import', REPORT_PEAK, MAIN, ...args], { env: { BRIDGE_STORE: store } });
  let lines = 0;
  createInterface(child.stdout).on('line', () => lines++);
  const [stderr] = await Promise.all([text(child.stderr), once(child, 'close')]);
  if (child.exitCode !== 0) throw new Error(`${args.join(' ')} failed: ${stderr}`);
  return { lines, seconds: (performance.now() - started) / 1000, peakMb: Number(stderr) / 1024 };
}

const whole = (value: number): string => Math.round(value).toLocaleString('en');
const row = (...cells: string[]): void => console.log(`| ${cells.join(' | ')} |`);

const folder = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
try {
  const store = join(folder, 'bridge.db');
  const sops = join(folder, 'sops');
  mkdirSync(sops);
  row('Verdicts', 'Sessions', 'Candidate', 'Changes', 'Verdicts a second', 'Against `log --json`', 'Peak memory, MB');
  row(...Array<string>(7).fill('---'));
  for (const [index, size] of SIZES.entries()) {
    await growJournal(store, SIZES[index - 1] ?? 0, size);
    const log = await measure(['log', '--json'], store);
    for (const { name, rule, share } of CANDIDATES) {
      writeFileSync(join(sops, 'candidate.md'), `---\n${rule}\n---\n`);
      const { lines, seconds, peakMb } = await measure(['policy', 'backtest', '--sops', sops, '--json'], store);
      const changes = lines - 1;
      if (changes !== size * share) throw new Error(`${name}: ${changes} changes, and not ${size * share}`);
      const ratio = `${(log.seconds / seconds).toFixed(2)}×`;
      row(
        whole(size),
        whole(size / CALLS_PER_SESSION),
        name,
        whole(changes),
        whole(size / seconds),
        ratio,
        whole(peakMb),
      );
    }
  }
} finally {
  rmSync(folder, { recursive: true });
}
