import type { RecordedCall } from '../../journal/events.js';
import { isObject } from '../../policy/call.js';
import { byToolName } from './tool-name.js';

const SENDING = /\b(?:send|post|upload|publish|forward|reply|share|tweet|notify|webhook)\b/;
const REACHING = /\b(?:fetch|https?|request|browse|browser|navigate|web|url|email|slack|comment|issue|gist)\b/;
const READING = /\b(?:read|get|cat|view|open|download)\b/;
const LISTING = /\b(?:list|search)\b/;
const SECRET_STORE = /\b(?:secrets?|credentials?|passwords?)(?: value)?$/;

const NETWORK_PROGRAM = /\b(?:curl|wget|nc|ncat|scp|sftp|rsync|ssh|mail|sendmail) /;

// An action is set by a mere word, as in `docs/secrets.md` or `customer.ts`. A finding needs a file that holds the thing.
const SECRET_FILE = new RegExp(
  [
    /(?<!process|meta|\.(?:example|sample|template) )\.env\b(?!\.(?:example|sample|template))/,
    /\bid_(?:rsa|ed25519|ecdsa)\b(?!\.pub)|\.(?:netrc|p12|pfx)\b|key\.pem\b/,
    /\.aws\/credentials|kubeconfig|\.kube\/config|\/etc\/shadow/,
    /\b(?:secrets|credentials|service-account)\.(?:json|ya?ml|toml|ini|txt)\b/,
  ]
    .map(({ source }) => source)
    .join('|'),
);
const PERSONAL_DATA =
  /(?:customer|users|pii|personal|gdpr|payroll)[\w-]{0,64}\.(?:[ct]sv|xlsx?|parquet|dump)\b|\b(?:pg_dump|mysqldump|mongoexport) /i;

const LOOPBACK = /(?<![\w.@/-])(?:https?:\/\/)?(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(?:\/[\w./-]*|(?![\w.@:-]))/g;
const ANY_HOST = /:\/\/|(?<![^\s"'])(?:[\w-]+@)?[\w-]+\.[\w.-]+/;

const natureOf = byToolName((words) => ({
  sends: !READING.test(words) && !LISTING.test(words) && SENDING.test(words),
  reaches: REACHING.test(words),
  reads: READING.test(words),
  readsSecrets: READING.test(words) && SECRET_STORE.test(words),
}));

/** Its URL or shell line names this machine and no other, as when an agent tries out a server that it is writing. */
function staysHere({ input }: RecordedCall): boolean {
  const target = isObject(input) ? (input.url ?? input.command) : undefined;
  if (typeof target !== 'string') return false;
  const rest = target.replace(LOOPBACK, '');
  return rest !== target && !ANY_HOST.test(rest);
}

/** Its purpose is to hand data to someone else. */
export const sends = (call: RecordedCall): boolean =>
  (call.actions.includes('http_post') || natureOf(call.tool).sends) && !staysHere(call);

/** Its arguments, given here as JSON, go to another host. */
export const mayLeave = (call: RecordedCall, json: string): boolean =>
  sends(call) || ((natureOf(call.tool).reaches || (!call.writes && NETWORK_PROGRAM.test(json))) && !staysHere(call));

export function readsSecrets({ tool, actions, input }: RecordedCall): boolean {
  const nature = natureOf(tool);
  if (nature.readsSecrets || actions.includes('private_key_read')) return true;
  if (!nature.reads && !actions.includes('secret_read') && !actions.includes('pii_export')) return false;
  const json = JSON.stringify(input) ?? '';
  return SECRET_FILE.test(json) || PERSONAL_DATA.test(json);
}
