import { fork } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdtempSync, openSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Answer, Question } from './probe.js';

const PROGRAMS = {
  bridge: ['../../src/cli/main.js', 'run'],
  /** From the compiler's own files, so that a profile can tell the modules apart. */
  unbundled: ['../../src/cli/program.js', 'run'],
  unbundledGateway: ['../../src/cli/program.js', 'serve'],
  local: ['../../src/cli/main.js', 'run', '--local'],
  gateway: ['../../src/cli/main.js', 'serve'],
  localGateway: ['../../src/cli/main.js', 'serve', '--local'],
  requests: ['./only-requests.js'],
  plain: ['./plain-bridge.js'],
  proxy: ['../../src/cli/main.js', 'proxy', '--local'],
  bare: ['./bare-proxy.js'],
  provider: ['./instant-provider.js'],
} as const;

export type SubjectName = keyof typeof PROGRAMS;

export interface Subject {
  /** One question at a time. */
  ask<Asked extends Question>(question: Asked): Promise<Answer<Asked>>;
  peakMegabytes(): Promise<number>;
  cpuMs(): Promise<number>;
  stop(): Promise<void>;
}

/** Starts a program as its own process, with its store and its log in a temporary folder. */
export function startSubject(name: SubjectName, env: Record<string, string>): Subject {
  const [program, ...args] = PROGRAMS[name];
  return startProgram(name, new URL(program, import.meta.url), args, env);
}

/** The same for any Node program, such as a peer's. */
export function startProgram(name: string, program: URL, args: string[], env: Record<string, string>): Subject {
  const cwd = mkdtempSync(join(tmpdir(), 'bridge-bench-'));
  const log = openSync(join(cwd, 'log'), 'w');
  const child = fork(program, args, {
    cwd,
    env: { BRIDGE_PORT: '0', ...env },
    execArgv: ['--expose-gc', '--import', new URL('./probe.js', import.meta.url).href],
    stdio: ['ignore', log, name === 'plain' ? log : 'inherit', 'ipc'],
  });
  const exited = once(child, 'exit');
  async function ask<Asked extends Question>(question: Asked): Promise<Answer<Asked>> {
    if (!child.connected) throw new Error(`The subject "${name}" has exited.`);
    child.send(question);
    return ((await once(child, 'message')) as [Answer<Asked>])[0];
  }
  return {
    ask,
    peakMegabytes: async () => (await ask('usage')).maxRSS / 1024,
    cpuMs: () => ask('usage').then(({ userCPUTime, systemCPUTime }) => (userCPUTime + systemCPUTime) / 1000),
    async stop() {
      child.kill('SIGKILL');
      await exited;
      closeSync(log);
      rmSync(cwd, { recursive: true });
    },
  };
}
