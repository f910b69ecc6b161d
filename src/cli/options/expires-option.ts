import { InvalidArgumentError } from 'commander';
import { spanMs } from '../../util/span.js';

const LONGEST = '3650d';

/** The time at which something ends that lasts for a span from now. */
export function parseExpiry(text: string): string {
  const ms = spanMs(text);
  if (ms && ms <= spanMs(LONGEST)!) return new Date(Date.now() + ms).toISOString();
  throw new InvalidArgumentError(`Give a length of time such as 12h, 90d or 4w, up to ${LONGEST}.`);
}
