import type { Memory } from './memory.js';
import type { DetectorInput } from './detector-input.js';

/** The proxy and the daemon record the same thing at most this far apart. */
const APART_MS = 10 * 60_000;

/**
 * The proxy and the daemon may both see one thing, and nothing but its `mark` ties the two records, as TrueForge names no
 * session to the proxy. Says whether the other of them has reported it. One report stands for one other.
 */
export function isDuplicateReport({ reported }: Memory, mark: string, { byProxy = false, at }: DetectorInput): boolean {
  const [own, other] = [`${byProxy} ${mark}`, `${!byProxy} ${mark}`];
  const isSecond = Math.abs(at - (reported.peek(other) ?? -Infinity)) <= APART_MS;
  if (isSecond) reported.remove(other);
  else reported.put(own, at);
  return isSecond;
}
