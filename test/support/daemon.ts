import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect } from '@jest/globals';
import { cli, eventually, jsonLines, scratch, startCli } from './cli.js';

/** Blocks `rm -rf`, blocks the tool `wipe_disk`, holds `publish_site`, and warns about `sudo`. */
export const RULES = {
  'no-rm.md': '---\ntitle: BLOCK:^shell$ WHERE rm\\s+-rf:Delete files one by one.\n---\n',
  'no-wipe.md': '---\ntitle: BLOCK:^wipe_disk$:Disks are wiped by people.\n---\n',
  'review-publish.md': '---\ntitle: REQUIRE_APPROVAL:^publish_site$:A person checks the site first.\n---\n',
  'note-sudo.md': '---\ntitle: WARN:^shell$ WHERE sudo:It runs as root.\n---\n',
};

export async function askApi(url, key, path, json) {
  const reply = await fetch(`${url}/api${path}`, {
    method: json ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${key}`, ...(json && { 'content-type': 'application/json' }) },
    body: JSON.stringify(json),
  });
  return { status: reply.status, body: await reply.json() };
}

const running = new Set();
afterEach(async () => {
  const left = [...running];
  const endings = await Promise.all(left.map((daemon) => daemon.stop('SIGKILL')));
  // A daemon that had died by itself fails the test, whatever else held.
  left.forEach(({ process }, index) => expect([endings[index], process.stderr]).toEqual(['SIGKILL', '']));
});

/**
 * Starts the built daemon against the TrueForge at `url`, and waits until it is ready. It is killed after the test.
 * With `outlivesTest`, the caller stops it instead. `restart()` starts another with the same store and rules.
 */
export async function startDaemon(url, options = {}) {
  const { rules = RULES, sops = scratch(rules), cwd = scratch(), local = true, ready = true } = options;
  const env = {
    TRUEFORGE_BASE_URL: url,
    BRIDGE_PORT: '0',
    BRIDGE_STORE: join(cwd, 'bridge.db'),
    BRIDGE_SETTLE_MS: '1500',
    ...options.env,
  };
  const process = startCli(
    [options.command ?? 'run', ...(local ? ['--local'] : []), '--sops', sops, ...(options.args ?? [])],
    { cwd, env },
  );
  const logs = (event) => jsonLines(process.stdout).filter((line) => event === undefined || line.event === event);

  const daemon = {
    process,
    sops,
    cwd,
    store: env.BRIDGE_STORE,
    logs,
    verdicts: () => logs('verdict'),
    env,
    url: () => `http://127.0.0.1:${logs('listening')[0].port}`,
    token: () => env.BRIDGE_TOKEN ?? readFileSync(`${env.BRIDGE_STORE}.token`, 'utf8').trim(),
    get: (path) => fetch(`${daemon.url()}${path}`),
    /** Asks for `/api${path}` with the token or `key`, and gives `{ status, body }`. With `json`, it is a POST. */
    api: (path, { key = daemon.token(), json } = {}) => askApi(daemon.url(), key, path, json),
    cli: (...args) => cli(args, { cwd, env }),
    /** Every event in the journal, but for signatures and rule sets, whose places depend on timing. */
    journal: async () =>
      jsonLines((await daemon.cli('log', '--all', '--json')).stdout).filter(
        ({ event }) => !['checkpoint', 'signing_key', 'rule_set', 'rules_changed'].includes(event),
      ),
    /** Resolves with the exit code or signal. */
    stop(signal = 'SIGTERM') {
      running.delete(daemon);
      process.child.kill(signal);
      return process.exited;
    },
    restart: (changes = {}) => startDaemon(url, { ...options, sops, cwd, ...changes }),
  };
  if (!options.outlivesTest) running.add(daemon);
  await eventually(() =>
    expect(process.stdout + process.stderr).toContain(`"event":"${ready ? 'ready' : 'listening'}"`),
  );
  return daemon;
}
