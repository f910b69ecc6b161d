import { afterEach } from '@jest/globals';
import { startUpstream } from '../../fixtures/upstreams/index.js';
import { startDaemon } from './daemon.js';

const upstreams = [];
afterEach(() => Promise.all(upstreams.splice(0).map((upstream) => upstream.close())));

/**
 * `startDaemon` for `serve`, with `gatewayUrl` for TrueForge's clients. With no `url` it governs no TrueForge. The model
 * proxy is off, unless `proxy: true` puts it at `proxyUrl`, in front of a scripted `upstream`.
 */
export async function startServe(url, options = {}) {
  const upstream = options.proxy ? await startUpstream() : undefined;
  if (upstream) upstreams.push(upstream);
  const env = { ...upstream?.env, BRIDGE_GATEWAY_PORT: '0', BRIDGE_PROXY_PORT: upstream ? '0' : 'off', ...options.env };
  const serve = await startDaemon(url, { ...options, command: 'serve', env });
  const [{ gateway_port, proxy_port }] = serve.logs('listening');
  return Object.assign(serve, {
    upstream,
    gatewayUrl: gateway_port && `http://127.0.0.1:${gateway_port}`,
    proxyUrl: proxy_port && `http://127.0.0.1:${proxy_port}`,
    restart: (changes = {}) => startServe(url, { ...options, sops: serve.sops, cwd: serve.cwd, ...changes }),
  });
}
