import { UserError } from '../../util/errors.js';
import { SEVERITIES } from '../../insights/findings/finding.js';
import type { IncidentFilter } from '../../integrations/webhook/feeds.js';
import type { Receiver } from '../../integrations/webhook/post.js';
import { flag, variable } from './environment.js';

const BASE64_PREFIX = 'whsec_';

const BASE64 = /^[A-Za-z0-9+/]{2,}={0,2}$/;

/** Nothing tells whether `c2VjcmV0` is base64 or plain text, and the standard lets a message have a signature for each. */
function signingKeys(name: string): Buffer[] {
  const secret = variable(name);
  if (secret === undefined) return [];
  if (!secret.startsWith(BASE64_PREFIX)) {
    return [Buffer.from(secret), ...(BASE64.test(secret) ? [Buffer.from(secret, 'base64')] : [])];
  }
  const encoded = secret.slice(BASE64_PREFIX.length);
  if (BASE64.test(encoded)) return [Buffer.from(encoded, 'base64')];
  throw new UserError(`${name} must be base64 after "${BASE64_PREFIX}". Copy it again.`);
}

/** No message here quotes a value, as the URL is a secret too. */
function receiverAt(prefix: string): Receiver | undefined {
  const url = variable(`${prefix}_URL`);
  if (url === undefined) return undefined;
  if (!URL.canParse(url) || !/^https?:$/.test(new URL(url).protocol)) {
    throw new UserError(`${prefix}_URL must be an http:// or https:// URL.`);
  }
  return { url, signingKeys: signingKeys(variable(`${prefix}_SECRET`) ? `${prefix}_SECRET` : 'BRIDGE_WEBHOOK_SECRET') };
}

/** The receiver of every hold, and of incidents. Undefined if there is none. */
export function webhookSettings(): (Receiver & IncidentFilter) | undefined {
  const receiver = receiverAt('BRIDGE_WEBHOOK');
  if (!receiver) return undefined;
  const asked = variable('BRIDGE_WEBHOOK_MIN_SEVERITY')?.toUpperCase() ?? 'LOW';
  const leastSeverity = SEVERITIES.find((severity) => severity === asked);
  if (!leastSeverity) throw new UserError(`BRIDGE_WEBHOOK_MIN_SEVERITY must be one of ${SEVERITIES.join(', ')}.`);
  return { ...receiver, leastSeverity, withDenials: flag('BRIDGE_WEBHOOK_DENIALS', false) };
}

/** The receivers of the holds that a group may approve. */
export const groupWebhooks = (): (Receiver & { group: string })[] =>
  Object.keys(process.env).flatMap((name) => {
    const [, prefix, group] = /^(BRIDGE_WEBHOOK_GROUP_(.+))_URL$/.exec(name) ?? [];
    const receiver = prefix === undefined ? undefined : receiverAt(prefix);
    return receiver ? { ...receiver, group: group! } : [];
  });
