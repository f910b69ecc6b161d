import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { freePort } from '../../fixtures/free-port.js';
import type { Connection } from '../../src/adapters/agents/client.js';
import { startSubject, type Subject } from './subject.js';

export const MAIN = fileURLToPath(new URL('../../src/cli/main.js', import.meta.url));

export const runCommand = (args: string[], env: NodeJS.ProcessEnv, cwd?: string): string =>
  execFileSync(process.execPath, [MAIN, ...args], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();

/** A ready `serve` with these rules and an agent key, which governs no TrueForge. */
export async function startDecider(sops: string): Promise<Connection & Pick<Subject, 'cpuMs' | 'stop'>> {
  const [folder, port] = [mkdtempSync(join(tmpdir(), 'bridge-bench-')), await freePort()];
  const env = {
    BRIDGE_STORE: join(folder, 'bridge.db'),
    BRIDGE_PORT: String(port),
    BRIDGE_PROXY_PORT: 'off',
    INTUTIC_SOPS_DIR: sops,
  };
  const key = runCommand(['keys', 'create', 'bench', '--role', 'agent'], env);
  const [url, bridge] = [`http://127.0.0.1:${port}`, startSubject('localGateway', env)];
  const stop = (): Promise<void> => bridge.stop().then(() => rmSync(folder, { recursive: true }));
  for (let tries = 0; tries < 600; tries++) {
    if ((await fetch(`${url}/readyz`).catch(() => undefined))?.ok)
      return { url, key, cpuMs: () => bridge.cpuMs(), stop };
    await sleep(100);
  }
  await stop();
  throw new Error('The bridge did not become ready.');
}
