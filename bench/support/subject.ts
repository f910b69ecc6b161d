import { fork } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PROGRAMS = {
  bridge: ['../../src/cli/main.js', 'run'],
  plain: ['./plain-bridge.js'],
} as const;

/** Lets the benchmark ask a subject for its own resource usage. */
const PROBE = 'data:text/javascript,process.on("message",()=>process.send(process.resourceUsage()))';

export type SubjectName = keyof typeof PROGRAMS;

export interface Subject {
  peakMegabytes(): Promise<number>;
  stop(): Promise<void>;
}

/** Starts a bridge as its own process, with its store and its log in a temporary folder. */
export function startSubject(name: SubjectName, env: Record<string, string>): Subject {
  const cwd = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
  const log = openSync(join(cwd, 'log'), 'w');
  const [program, ...args] = PROGRAMS[name];
  const child = fork(new URL(program, import.meta.url), args, {
    cwd,
    env: { ...env, BRIDGE_PORT: '0' },
    execArgv: ['--import', PROBE],
    stdio: ['ignore', log, name === 'plain' ? log : 'inherit', 'ipc'],
  });
  const exited = once(child, 'exit');
  return {
    async peakMegabytes() {
      child.send('usage');
      const [usage] = (await once(child, 'message')) as [NodeJS.ResourceUsage];
      return usage.maxRSS / 1024;
    },
    async stop() {
      child.kill('SIGKILL');
      await exited;
      closeSync(log);
      rmSync(cwd, { recursive: true });
    },
  };
}
