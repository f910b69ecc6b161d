import { isCardNumber, isIban } from './check-digits.js';
import { CREDENTIAL, maskText, maskValue, PII, SECRET } from './mask-text.js';
import { mayHoldSecret } from './may-hold-secret.js';
import { PROMPT_SECRETS } from './secret-patterns.js';

export type SecretKind =
  | 'private_key'
  | 'anthropic_key'
  | 'token'
  | 'url_password'
  | 'named_secret'
  | 'bearer_token'
  | 'card'
  | 'iban'
  | 'ssn';

type Groups = Partial<Record<string, string>>;

/** A name in code has few digits and one style of letter. A generated secret has no such habits. */
const looksGenerated = (word: string): boolean =>
  /^[\da-f-]{32,}$/i.test(word) || (word.match(/\d(?=[A-Za-z])|[+/](?=[A-Z])/g)?.length ?? 0) >= 2;

/** What stands in a password's place: a template's slot, a word for one, or a port and what follows its URL. */
const NO_PASSWORD =
  /^(?:#?\{.*\}|<.*>|\[.*\]|%[sv]|%\(\w+\)s|%[a-z_]{3,}%|pass(?:word|wd)?|\*+|\d{2,5}(?:\?\w+=|\\[nrt]|,).*)$/i;

/** As in a sample `.env` file. */
const SAMPLE_TOKEN = /[-_]your[-_]|[-_]here$|x{12}$/i;
/** A real one is over 100 characters long. A short one is masked, and does not cost the agent its whole request. */
const ANTHROPIC_KEY = /^sk-ant-.{33}/;

function readMatch(whole: string, found: Groups): [SecretKind, string] {
  if (found.token)
    return [ANTHROPIC_KEY.test(whole) ? 'anthropic_key' : 'token', SAMPLE_TOKEN.test(whole) ? whole : SECRET];
  if (found.pem !== undefined) {
    // Code that only names the marker holds no key.
    return /[A-Za-z0-9+/]{40}/.test(found.pem) ? ['private_key', SECRET] : ['token', maskText(whole)];
  }
  if (found.password)
    return ['url_password', NO_PASSWORD.test(found.password) ? whole : found.user + maskValue(found.password)];
  if (found.word) return ['named_secret', looksGenerated(found.word) ? found.assign + CREDENTIAL : whole];
  if (found.bearer) return ['bearer_token', found.scheme + CREDENTIAL];
  if (found.card) return ['card', isCardNumber(whole) ? PII : whole];
  if (found.iban) return ['iban', isIban(whole) ? PII : whole];
  return ['ssn', PII];
}

/**
 * Masks text that a model will read, and tells `onSecret` of each secret. It is more sparing than `maskText`: an agent
 * writes back what it reads, so a false alarm here would end up in somebody's source file.
 */
export function maskPrompt(text: string, onSecret: (kind: SecretKind) => void): string {
  if (!mayHoldSecret(text)) return text;
  return text.replace(PROMPT_SECRETS, (whole, ...rest: unknown[]) => {
    const [kind, masked] = readMatch(whole, rest.at(-1) as Groups);
    if (masked !== whole) onSecret(kind);
    return masked;
  });
}
