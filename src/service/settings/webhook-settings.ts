import { UserError } from '../../util/errors.js';
import { SEVERITIES, type Severity } from '../../insights/findings/finding.js';
import type { Receiver } from '../../integrations/webhook/post.js';
import { variable } from './environment.js';

const BASE64_PREFIX = 'whsec_';

const BASE64 = /^[A-Za-z0-9+/]{2,}={0,2}$/;

/** Nothing tells whether `c2VjcmV0` is base64 or plain text, and the standard lets a message have a signature for each. */
function signingKeys(): Buffer[] {
  const secret = variable('BRIDGE_WEBHOOK_SECRET');
  if (secret === undefined) return [];
  if (!secret.startsWith(BASE64_PREFIX)) {
    return [Buffer.from(secret), ...(BASE64.test(secret) ? [Buffer.from(secret, 'base64')] : [])];
  }
  const encoded = secret.slice(BASE64_PREFIX.length);
  if (BASE64.test(encoded)) return [Buffer.from(encoded, 'base64')];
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
  return { url, signingKeys: signingKeys(), leastSeverity };
}
