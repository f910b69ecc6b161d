import { readFileSync, writeFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { besideStore } from './token.js';

/** The commands that serve the API, in the order that a client prefers them. */
const COMMANDS = ['serve', 'run', 'proxy'] as const;

/** Where a client on this machine reaches a server that listens on `host`. */
export function urlOf(host: string, port: number): string {
  const reachable = host === '0.0.0.0' ? '127.0.0.1' : host === '::' ? '::1' : host;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}

/** Leaves word beside a SQLite store of where this process listens. */
export function announceAddress(command: (typeof COMMANDS)[number], url: string): void {
  const file = besideStore(`${command}.json`);
  if (file) writeFileSync(file, JSON.stringify({ url, pid: process.pid }), { mode: 0o600 });
}

/** The address of that command's live process on this store, if there is one. */
export function announcedBy(command: (typeof COMMANDS)[number]): string[] {
  const file = besideStore(`${command}.json`);
  if (!file) return [];
  try {
    const { url, pid } = JSON.parse(readFileSync(file, 'utf8')) as { url: string; pid: number };
    // Throws if the process has gone, in which case anybody may have its port.
    process.kill(pid, 0);
    return [url];
  } catch {
    return [];
  }
}

/** The addresses of the live processes on this machine that use the store. */
export const localAddresses = (): string[] => COMMANDS.flatMap(announcedBy);
