import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { UserError } from '../../util/errors.js';

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));
const TIME_LIMIT_MS = 30_000;

export interface RunningCommand {
  /** Its stdout, which ends when it does. */
  readonly lines: AsyncIterableIterator<string>;
  readonly ended: Promise<{ code: number | null; stderr: string }>;
  stop(): void;
}

export interface Sandbox {
  readonly folder: string;
  readonly store: string;
  /** Runs this product's own command, with none of the user's variables, rules or journal. */
  start(args: readonly string[], env?: Record<string, string>, stdin?: string): RunningCommand;
  /** The same with no time limit. */
  keep(args: readonly string[], env: Record<string, string>): RunningCommand;
}

/** A temporary folder to run commands in. It and they go when this process does, unless it is killed outright. */
export function openSandbox(): Sandbox {
  const cwd = mkdtempSync(join(tmpdir(), 'trueforge-bridge-demo-'));
  const store = join(cwd, 'bridge.db');
  const running = new Set<ChildProcess>();
  process.once('exit', () => {
    for (const child of running) child.kill('SIGKILL');
    rmSync(cwd, { recursive: true, force: true, maxRetries: 3 });
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => process.exit(128 + constants.signals[signal]));
  }

  function run(args: readonly string[], env = {}, stdin = '', timeout?: number): RunningCommand {
    const child = spawn(process.execPath, [MAIN, ...args], {
      cwd,
      env: { BRIDGE_STORE: store, ...env },
      timeout,
      killSignal: 'SIGKILL',
    });
    running.add(child.once('close', () => running.delete(child)));
    // A command that ends without reading its input is reported by its exit code.
    child.stdin.on('error', () => undefined).end(stdin);
    return {
      lines: createInterface({ input: child.stdout })[Symbol.asyncIterator](),
      ended: Promise.all([text(child.stderr), once(child, 'close')]).then(([stderr]) => ({
        code: child.exitCode,
        stderr,
      })),
      stop: () => void child.kill('SIGTERM'),
    };
  }

  return { folder: cwd, store, start: (args, env, stdin) => run(args, env, stdin, TIME_LIMIT_MS), keep: run };
}

/** Fails with the command's own complaint, once it has ended. */
export async function failureOf({ ended }: RunningCommand): Promise<never> {
  throw new UserError(`A part of the demo stopped. ${(await ended).stderr.trim()}`);
}

/** All that a command printed, if it succeeds. */
export async function outputOf(command: RunningCommand): Promise<string> {
  const lines: string[] = [];
  for await (const line of command.lines) lines.push(line);
  return (await command.ended).code === 0 ? lines.join('\n') : failureOf(command);
}
