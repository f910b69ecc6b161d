import { normalHost } from '../effects/hosts/read-hosts.js';
import { cannotBeChecked, type Check, hit, miss, shortened } from './check.js';

/** A host as calls' hosts are spelt, perhaps after `*.`. */
export function readHost(text: string): string {
  const [, wildcard = '', name = ''] = /^(\*\.)?([^]*)$/.exec(text) ?? [];
  const isIpv6 = /^[\da-f]*:[\da-f:]*:[\da-f]*$/i.test(name);
  const host = isIpv6 ? normalHost(`[${name}]`) : /^\.|[/:@\\?#\s]/.test(name) ? undefined : normalHost(name);
  if (!host)
    throw new Error(`"${text}" is not a host. Write "example.com" or "*.example.com", with no scheme, port or path.`);
  return wildcard + host;
}

export function allowHosts(listed: readonly string[]): Check {
  const names = new Set(listed);
  const endings = listed.filter((host) => host.startsWith('*.')).map((host) => host.slice(1));
  const isListed = (host: string): boolean => names.has(host) || endings.some((ending) => host.endsWith(ending));
  const clear = miss('The call names no other host.');
  return {
    effect: 'block',
    test({ effects: { hosts } }) {
      const stray = hosts.items.find((host) => !isListed(host));
      if (stray !== undefined)
        return hit(`The host ${shortened(stray)} is not allowed. Use only ${shortened(listed.join(', '))}.`);
      return hosts.unknown === undefined ? clear : cannotBeChecked("The call's hosts", hosts.unknown);
    },
  };
}
