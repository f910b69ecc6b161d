import { HOLDS_PROVIDER_KEY } from '../../adapters/models/access.js';
import type { ProxyOptions } from '../../adapters/models/context.js';
import { DEFAULT_URLS, isDialect, type Upstream, upstreamAt } from '../../adapters/models/upstreams.js';
import { UserError } from '../../util/errors.js';
import { baseUrlOf, headerWordOf } from '../../util/http/settings.js';
import { flag, MAX_MS, variable, integerVariable } from './environment.js';
import { secretHandling } from './secret-settings.js';

export type ProxySettings = Pick<ProxyOptions, 'upstreams' | 'idleMs' | 'holdWaitMs' | 'secretHandling'> & {
  readonly sharesFiles: boolean;
};

const usualVariable = (name: string): string => `BRIDGE_${name.toUpperCase()}_URL`;

/** It is only checked, and not trimmed: OpenRouter's ends in the `/api/v1` that `baseUrlOf` would take off. */
function plainUrlOf(setting: string, text: string): URL {
  baseUrlOf(setting, text);
  return new URL(text);
}

function otherUpstream(setting: string): Upstream[] {
  const name = /^BRIDGE_UPSTREAM_(\w+)_URL$/.exec(setting)?.[1]?.toLowerCase().replaceAll('_', '-');
  const url = variable(setting);
  if (name === undefined || url === undefined) return [];
  if (isDialect(name)) throw new UserError(`${setting} names a built-in upstream. Set ${usualVariable(name)} instead.`);
  return [upstreamAt(name, plainUrlOf(setting, url))];
}

export function proxySettings(): ProxySettings {
  const usual = Object.entries(DEFAULT_URLS).map(([name, url]) =>
    upstreamAt(name, plainUrlOf(usualVariable(name), variable(usualVariable(name)) ?? url)),
  );
  const all = [...usual, ...Object.keys(process.env).flatMap(otherUpstream)];
  return {
    upstreams: new Map(all.map((upstream) => [upstream.name, upstream])),
    secretHandling: secretHandling(),
    // A reasoning model can think this long before the first byte of an answer that is not streamed.
    idleMs: integerVariable('BRIDGE_PROXY_IDLE_MS', 600_000, 1, MAX_MS),
    // Node's fetch gives up on an answer after 300 s, and coding agents on a stream that brings no event.
    holdWaitMs: integerVariable('BRIDGE_PROXY_HOLD_WAIT_MS', 240_000, 0, MAX_MS),
    sharesFiles: flag('BRIDGE_PROXY_SHARED_FILES', false),
  };
}

export const providerKeys = (): Map<string, string> =>
  new Map(
    Object.keys(process.env).flatMap((name) => {
      const key = HOLDS_PROVIDER_KEY.test(name) && variable(name);
      return key ? [[name.toUpperCase(), headerWordOf(name, key)]] : [];
    }),
  );
