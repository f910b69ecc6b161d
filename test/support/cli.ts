import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { afterAll } from '@jest/globals';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** The product's default URLs are real hosts, so no test process is left with them. */
export const LOOPBACK_ENV = { PATH: process.env.PATH, INTUTIC_CONTROL_PLANE_URL: 'http://127.0.0.1:9' };

const folders = [];
// A process that is still running notes the loss of its store, in the folder that is being removed.
afterAll(() => eventually(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true }))));

/** A new folder holding the given files, removed when the test file ends. */
export function scratch(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'bridge-test-'));
  folders.push(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** Starts the built command. `stdout` and `stderr` grow as it runs, and `exited` gives its exit code or signal. */
export function startCli(args, { cwd = scratch(), env = {}, stdin = '', signal = undefined } = {}) {
  const child = spawn(process.execPath, [join(ROOT, 'dist/src/cli/main.js'), ...args], {
    cwd,
    env: { ...LOOPBACK_ENV, HOME: cwd, ...env },
    signal,
  });
  const running = {
    child,
    stdout: '',
    stderr: '',
    exited: once(child, 'close').then(([code, signal]) => code ?? signal),
  };
  child.stdout.setEncoding('utf8').on('data', (text) => (running.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (running.stderr += text));
  child.stdin.on('error', () => undefined).end(stdin);
  return running;
}

/** Runs the built command to its end. */
export async function cli(args, options) {
  const running = startCli(args, options);
  const code = await running.exited;
  return { code, stdout: running.stdout, stderr: running.stderr };
}

/** Parses each whole line. */
export const jsonLines = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** Repeats an assertion until it passes, and throws its last failure if time runs out. */
export async function eventually(assertion, timeoutMs = 20_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return await assertion();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(20);
    }
  }
}
