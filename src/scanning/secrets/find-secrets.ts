import type { Pausable } from '../../util/slices.js';
import { isCardNumber, isIban } from './check-digits.js';
import { maskValue } from './mask-text.js';
import { mayHoldSecret } from './may-hold-secret.js';
import { PLACEHOLDER_START } from './placeholder.js';
import { PROMPT_SECRETS } from './secret-patterns.js';

export const SECRET_KINDS = [
  'private_key',
  'anthropic_key',
  'token',
  'url_password',
  'named_secret',
  'bearer_token',
  'card',
  'iban',
  'ssn',
] as const;

export type SecretKind = (typeof SECRET_KINDS)[number];

/** Where a secret, or a piece of one, is in a text. It holds nothing that JSON would escape. */
export interface Span {
  readonly start: number;
  readonly end: number;
  readonly kind: SecretKind;
  /** For a URL's password: the host that it is for, as written. */
  readonly host?: string;
  /** It is also an everyday word, so it is a secret only here. */
  readonly isCommonWord?: boolean;
}

type Groups = Partial<Record<string, string>>;

/** A name in code has few digits and one style of letter. A generated secret has no such habits. */
const looksGenerated = (word: string): boolean =>
  /^[\da-f-]{32,}$/i.test(word) || (word.match(/\d(?=[A-Za-z])|[+/](?=[A-Z])/g)?.length ?? 0) >= 2;

/** What stands in a password's place: a template's slot, a word for one, or a port and what follows its URL. */
const NO_PASSWORD =
  /^(?:#?\{.*\}|<.*>|\[.*\]|%[sv]|%\(\w+\)s|%[a-z_]{3,}%|pass(?:word|wd)?|\*+|\d{2,5}(?:\?\w+=|\\[nrt]|,).*)$/i;

const STOCK_PASSWORD =
  /^(?:admin|app|changeme|default|demo|dev|example|guest|local|mysql|postgres|redis|root|secret|test|user|x-oauth-basic)$/i;

/** As in a sample `.env` file. */
const SAMPLE_TOKEN = /[-_]your[-_]|[-_]here$|x{12}$/i;
/** A real one is over 100 characters long. */
const ANTHROPIC_KEY = /^sk-ant-.{33}/;

/** Matches runs of `characters`, and passes over escapes, which a model may decode or double. */
const runsOf = (characters: RegExp): RegExp =>
  new RegExp(String.raw`\\+(?:u[\da-fA-F]{4}|[nrt])?|(${characters.source}+)`, 'gu');

const BASE64_RUNS = runsOf(/[A-Za-z0-9+/=]/);
const PASSWORD_RUNS = runsOf(/[^\\\p{Cc}]/u);

const runsIn = (part: string, offset: number, runs: RegExp): { start: number; end: number }[] =>
  [...part.matchAll(runs)].flatMap(({ 1: run, index }) =>
    run ? { start: offset + index, end: offset + index + run.length } : [],
  );

/**
 * Each line of a key is a secret of its own. So what is between the lines stays the model's to change: line numbers,
 * indentation, escapes, and the signs of a patch.
 */
function keyLines(text: string, start: number, body: string): Span[] {
  // Code that only names the marker holds no key.
  if (!/[A-Za-z0-9+/]{40}/.test(body)) return [];
  const isClosed = text.startsWith('-----END', start + body.length);
  const runs = runsIn(body, start, BASE64_RUNS);
  const last = runs.findLast((run) => !/^(?:\d+|\+)$/.test(text.slice(run.start, run.end)));
  return runs
    .filter((run) => (isClosed ? run.end - run.start >= 16 || run === last : run.end - run.start >= 40))
    .map((run) => ({ ...run, kind: 'private_key' }));
}

function urlPassword(text: string, start: number, user: string, password: string): Span[] {
  if (NO_PASSWORD.test(password) || maskValue(password) === password) return [];
  const end = start + password.length;
  const [rest = '', host = ''] = /^@(\[[\da-f:]+\]|[\w.-]*)[\w:/.-]*/i.exec(text.slice(end, end + 300)) ?? [];
  const scheme = /\w*$/.exec(text.slice(Math.max(0, start - user.length - 16), start - user.length))![0];
  const isInView = `${scheme}${user}${rest}`.split(/[:/@.]/).includes(password);
  const isCommonWord = isInView || STOCK_PASSWORD.test(password);
  const runs = runsIn(password, start, PASSWORD_RUNS);
  return runs.map((run) => ({ ...run, kind: 'url_password', host, isCommonWord }));
}

function kindOf(value: string, found: Groups): SecretKind | false {
  if (found.token) return !SAMPLE_TOKEN.test(value) && (ANTHROPIC_KEY.test(value) ? 'anthropic_key' : 'token');
  if (found.word) return looksGenerated(value) && 'named_secret';
  if (found.bearer) return 'bearer_token';
  if (found.card) return isCardNumber(value) && 'card';
  if (found.iban) return isIban(value) && 'iban';
  return 'ssn';
}

/** In order, with no two overlapping. Of two that do, the later one loses what they share. */
export function disjoint(spans: readonly Span[]): Span[] {
  const kept: Span[] = [];
  for (const span of spans.toSorted((one, other) => one.start - other.start || other.end - one.end)) {
    const free = kept.at(-1)?.end ?? 0;
    if (span.end > free) kept.push(span.start < free ? { ...span, start: free } : span);
  }
  return kept;
}

/**
 * The secrets in text that a model will read. It is more sparing than `maskText`, since a model cannot work with what
 * it does not see, and `token = next` is no secret.
 */
export function* findSecrets(text: string): Pausable<Span[]> {
  if (!mayHoldSecret(text)) return [];
  const spans: Span[] = [];
  PROMPT_SECRETS.lastIndex = 0;
  for (let match; (match = PROMPT_SECRETS.exec(text));) {
    const found = match.groups as Groups;
    const start = match.index + (found.pemStart ?? found.user ?? found.assign ?? found.scheme ?? '').length;
    const end = match.index + match[0].length;
    const value = text.slice(start, end);
    if (found.pemStart ?? found.user) {
      spans.push(...(found.user ? urlPassword(text, start, found.user, value) : keyLines(text, start, value)));
      // Either can have other secrets within it, as when a token is a URL's user.
      PROMPT_SECRETS.lastIndex = match.index + 1;
    } else {
      const kind = kindOf(value, found);
      if (kind) spans.push({ start, end, kind });
    }
    // Other searches use the same pattern in the meantime.
    const { lastIndex } = PROMPT_SECRETS;
    yield;
    PROMPT_SECRETS.lastIndex = lastIndex;
  }
  return disjoint(spans.filter(({ start, end }) => !text.slice(start, end).includes(PLACEHOLDER_START)));
}
