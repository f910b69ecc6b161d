import { UserError } from '../../util/errors.js';
import { SEVERITIES, type Severity } from '../../insights/findings/finding.js';
import type { Receiver } from '../../integrations/webhook/post.js';
import { variable } from './environment.js';

const BASE64_PREFIX = 'whsec_';

function signingKey(): Buffer | undefined {
  const secret = variable('BRIDGE_WEBHOOK_SECRET');
  if (!secret?.startsWith(BASE64_PREFIX)) return secret === undefined ? undefined : Buffer.from(secret);
  const encoded = secret.slice(BASE64_PREFIX.length);
  if (/^[A-Za-z0-9+/]{2,}={0,2}$/.test(encoded)) return Buffer.from(encoded, 'base64');
  throw new UserError(`BRIDGE_WEBHOOK_SECRET must be base64 after "${BASE64_PREFIX}". Copy it again.`);
}

/** Undefined if there is no webhook. No message here quotes a value, as two of them are secrets. */
export function webhookSettings(): (Receiver & { leastSeverity: Severity }) | undefined {
  const url = variable('BRIDGE_WEBHOOK_URL');
  if (url === undefined) return undefined;
  if (!URL.canParse(url) || !/^https?:$/.test(new URL(url).protocol)) {
    throw new UserError('BRIDGE_WEBHOOK_URL must be an http:// or https:// URL.');
  }
  const asked = variable('BRIDGE_WEBHOOK_MIN_SEVERITY')?.toUpperCase() ?? 'LOW';
  const leastSeverity = SEVERITIES.find((severity) => severity === asked);
  if (!leastSeverity) throw new UserError(`BRIDGE_WEBHOOK_MIN_SEVERITY must be one of ${SEVERITIES.join(', ')}.`);
  return { url, signingKey: signingKey(), leastSeverity };
}
