import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, beforeEach } from '@jest/globals';
import { startControlPlane } from '../../fixtures/control-plane.js';
import { Gate, GateClient, install } from '../../src/sdk/gate.js';
import { LOOPBACK_ENV, ROOT, scratch } from '../support/cli.js';

const cleanups = [];
export const afterTest = (cleanup) => void cleanups.push(cleanup);

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (name.startsWith('INTUTIC_')) delete process.env[name];
  process.env.INTUTIC_CONTROL_PLANE_URL = LOOPBACK_ENV.INTUTIC_CONTROL_PLANE_URL;
});

afterEach(async () => {
  install(null);
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

export const sop = (rules) => `---\n${rules}\n---\n`;

/** A gate on one SOP file, with what it has told its listeners. */
export function gateWith(rules, config = {}, client?) {
  const sopsDir = scratch({ 'rules.md': sop(rules) });
  const verdicts = [];
  const problems = [];
  const listeners = { onVerdict: (each) => verdicts.push(each), onProblem: (each) => problems.push(each) };
  const gate = new Gate({ sopsDir, ...listeners, ...config }, client);
  afterTest(() => gate.close());
  return { gate, sopsDir, verdicts, problems };
}

export async function controlPlane(settings = {}, clientOptions = {}) {
  const server = await startControlPlane(settings);
  afterTest(() => server.close());
  const { url: baseUrl, apiKey, workspaceId } = server;
  return { server, client: new GateClient({ baseUrl, apiKey, workspaceId, timeoutMs: 30_000, ...clientOptions }) };
}

/** `allowed`, or the refusal's code. */
export const outcome = (guarding) =>
  guarding.then(
    () => 'allowed',
    (error) => error.code ?? Promise.reject(error),
  );

export function link(folder, name, target) {
  mkdirSync(join(folder, 'node_modules', name, '..'), { recursive: true });
  symlinkSync(target, join(folder, 'node_modules', name));
}

/** A user's project, with the built package linked into it. */
export function project(files) {
  const folder = scratch({ 'package.json': '{"type":"module"}', ...files });
  link(folder, 'trueforge-bridge', ROOT);
  return folder;
}

export async function node(cwd, args, env = {}) {
  const child = spawn(process.execPath, args, { cwd, env: { ...LOOPBACK_ENV, HOME: cwd, ...env }, stdio: 'pipe' });
  afterTest(() => child.kill('SIGKILL'));
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}
