import { fork } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PROGRAMS = {
  bridge: ['../../src/cli/main.js', 'run'],
  plain: ['./plain-bridge.js'],
  proxy: ['../../src/cli/main.js', 'proxy', '--local'],
  bare: ['./bare-proxy.js'],
  provider: ['./instant-provider.js'],
} as const;

/** Lets the benchmark ask a subject for its own resource usage. */
const PROBE = 'data:text/javascript,process.on("message",()=>process.send(process.resourceUsage()))';

export type SubjectName = keyof typeof PROGRAMS;

export interface Subject {
  peakMegabytes(): Promise<number>;
  cpuMs(): Promise<number>;
  stop(): Promise<void>;
}

/** Starts a program as its own process, with its store and its log in a temporary folder. */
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
  async function usage(): Promise<NodeJS.ResourceUsage> {
    child.send('usage');
    return ((await once(child, 'message')) as [NodeJS.ResourceUsage])[0];
  }
  return {
    peakMegabytes: async () => (await usage()).maxRSS / 1024,
    cpuMs: () => usage().then(({ userCPUTime, systemCPUTime }) => (userCPUTime + systemCPUTime) / 1000),
    async stop() {
      child.kill('SIGKILL');
      await exited;
      closeSync(log);
      rmSync(cwd, { recursive: true });
    },
  };
}
