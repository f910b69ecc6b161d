import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect } from '@jest/globals';
import { startUpstream } from '../../fixtures/upstreams/index.js';
import { cli, eventually, jsonLines, scratch, startCli } from './cli.js';
import { askApi, RULES } from './daemon.js';

const running = new Set();
afterAll(async () => {
  const left = [...running];
  const endings = await Promise.all(left.map((proxy) => proxy.stop('SIGKILL')));
  // A proxy that had died by itself, or that met an error of its own, fails the file.
  left.forEach(({ process, logs }, index) => {
    const errors = logs('problem').filter(({ source }) => source === 'proxy');
    expect([endings[index], process.stderr, errors]).toEqual(['SIGKILL', '', []]);
  });
});

/**
 * Starts the built proxy in front of a scripted upstream, and waits until it is ready. It is killed when the file ends.
 * To share a daemon's store, give both one `cwd`.
 */
export async function startProxy(options = {}) {
  const { rules = RULES, sops = scratch(rules), cwd = scratch(), local = true, ready = true } = options;
  const upstream = options.upstream ?? (await startUpstream());
  const env = { ...upstream.env, BRIDGE_PROXY_PORT: '0', BRIDGE_STORE: join(cwd, 'bridge.db'), ...options.env };
  const process = startCli(['proxy', ...(local ? ['--local'] : []), '--sops', sops], { cwd, env });
  const logs = (event) => jsonLines(process.stdout).filter((line) => line.event === event);

  const proxy = {
    process,
    upstream,
    sops,
    cwd,
    env,
    logs,
    url: undefined,
    cli: (...args) => cli(args, { cwd, env }),
    api: (path, json) => askApi(proxy.url, readFileSync(`${env.BRIDGE_STORE}.token`, 'utf8').trim(), path, json),
    /** The trace with that id, once it is written. */
    trace: (id) =>
      eventually(async () => {
        const found = (await proxy.api('/traces?limit=20')).body.data.find(({ traceId }) => traceId === id);
        expect(found).toBeDefined();
        return found;
      }),
    /** The verdicts of a trace, oldest first. */
    verdicts: async (id) => (await proxy.api(`/log?q=${id}`)).body.data.reverse(),
    /** Resolves with the exit code or signal. */
    async stop(signal = 'SIGTERM') {
      running.delete(proxy);
      process.child.kill(signal);
      const ending = await process.exited;
      if (!options.upstream) await upstream.close();
      return ending;
    },
  };
  running.add(proxy);
  await eventually(() =>
    expect(process.stdout + process.stderr).toContain(`"event":"${ready ? 'ready' : 'listening'}"`),
  );
  proxy.url = `http://127.0.0.1:${logs('listening')[0].port}`;
  return proxy;
}
