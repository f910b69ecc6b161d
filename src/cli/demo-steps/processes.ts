import { spawn } from 'node:child_process';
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

export const RULES = fileURLToPath(new URL('../../../fixtures/sops', import.meta.url));

export interface RunningCommand {
  /** Its stdout, which ends when it does. */
  readonly lines: AsyncIterableIterator<string>;
  readonly ended: Promise<{ code: number | null; stderr: string }>;
  stop(): void;
}

export interface Sandbox {
  readonly store: string;
  /** Runs this product's own command, with none of the user's variables, rules or journal. */
  start(args: readonly string[], env?: Record<string, string>): RunningCommand;
  /** The same with no time limit. */
  keep(args: readonly string[], env: Record<string, string>): RunningCommand;
}

/** A temporary folder to run commands in. It and they go when this process does, unless it is killed outright. */
export function openSandbox(): Sandbox {
  const cwd = mkdtempSync(join(tmpdir(), 'trueforge-bridge-demo-'));
  const store = join(cwd, 'bridge.db');
  process.once('exit', () => rmSync(cwd, { recursive: true, force: true, maxRetries: 3 }));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.once(signal, () => process.exit(128 + constants.signals[signal]));
  }

  function run(args: readonly string[], env = {}, timeout?: number): RunningCommand {
    const child = spawn(process.execPath, [MAIN, ...args], {
      cwd,
      env: { BRIDGE_STORE: store, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
      timeout,
      killSignal: 'SIGKILL',
    });
    process.prependOnceListener('exit', () => child.kill('SIGKILL'));
    return {
      lines: createInterface({ input: child.stdout })[Symbol.asyncIterator](),
      ended: Promise.all([text(child.stderr), once(child, 'close')]).then(([stderr]) => ({
        code: child.exitCode,
        stderr,
      })),
      stop: () => void child.kill('SIGTERM'),
    };
  }

  return { store, start: (args, env) => run(args, env, TIME_LIMIT_MS), keep: run };
}

/** Fails with the command's own complaint, once it has ended. */
export async function failureOf({ ended }: RunningCommand): Promise<never> {
  throw new UserError(`A part of the demo stopped. ${(await ended).stderr.trim()}`);
}

export interface Listening {
  readonly event: 'listening';
  readonly port: number;
  readonly gateway_port?: number;
}

export interface Addresses {
  readonly address: string;
  readonly gateway: string;
}

export const addressesIn = ({ port, gateway_port }: Listening): Addresses => ({
  address: `http://127.0.0.1:${port}`,
  gateway: `http://127.0.0.1:${gateway_port}`,
});

/** Resolves once the service listens, with its own address and that of any gateway. It goes on reading the log, so that it never backs up. */
export function addressesOf(service: RunningCommand): Promise<Addresses> {
  return new Promise((resolve, reject) => {
    const read = async (): Promise<never> => {
      for await (const line of service.lines) {
        const logged = JSON.parse(line) as Listening | { event?: undefined };
        if (logged.event === 'listening') resolve(addressesIn(logged));
      }
      return failureOf(service);
    };
    read().catch(reject);
  });
}
