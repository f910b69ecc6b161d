import { LRUCache } from 'lru-cache';
import type { RecordedCall } from '../journal/events.js';

// Only shell lines have actions, so other tools are known by the words of their names.

const SENDING = /\b(?:send|post|upload|publish|forward|reply|share|tweet|notify|webhook)\b/;
const REACHING = /\b(?:fetch|https?|request|browse|browser|navigate|web|url|email|slack|comment|issue|gist)\b/;
const READING = /\b(?:read|get|list|search|cat|view|open|download)\b/;
const SECRET_STORE = /\b(?:secrets?|credentials?|passwords?)\b/;

const NETWORK_PROGRAM = /\b(?:curl|wget|nc|ncat|scp|sftp|rsync|ssh|mail|sendmail) /;
const SECRET_FILE =
  /\.env\b(?!\.(?:example|sample|template))|\bid_(?:rsa|ed25519|ecdsa)\b(?!\.pub)|\.aws\/credentials|\.netrc|kubeconfig|\.kube\/config|\/etc\/shadow/;
const SENSITIVE_ACTIONS = new Set(['secret_read', 'private_key_read', 'pii_export']);

const natures = new LRUCache<string, Record<'sends' | 'reaches' | 'reads' | 'readsSecrets', boolean>>({
  max: 1000,
  memoMethod(tool) {
    const words = tool.replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ').toLowerCase();
    const reads = READING.test(words);
    const readsSecrets = reads && SECRET_STORE.test(words);
    return { sends: !reads && SENDING.test(words), reaches: REACHING.test(words), reads, readsSecrets };
  },
});

/** Its purpose is to hand data to someone else. */
export const sends = ({ tool, actions }: RecordedCall): boolean =>
  actions.includes('http_post') || natures.memo(tool).sends;

/** Its arguments, given here as JSON, go to another host. */
export const mayLeave = (call: RecordedCall, json: string): boolean =>
  sends(call) || natures.memo(call.tool).reaches || (!call.writes && NETWORK_PROGRAM.test(json));

export function readsSecrets({ tool, actions, input }: RecordedCall): boolean {
  if (actions.some((action) => SENSITIVE_ACTIONS.has(action))) return true;
  const nature = natures.memo(tool);
  return nature.readsSecrets || (nature.reads && SECRET_FILE.test(JSON.stringify(input) ?? ''));
}
