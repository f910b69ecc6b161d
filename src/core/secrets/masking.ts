import { hash } from 'node:crypto';
import { normalHost } from '../../policy/effects/hosts/read-hosts.js';
import { disjoint, findSecrets, type SecretKind, type Span } from '../../scanning/secrets/find-secrets.js';
import { type Pausable, runAtOnce } from '../../util/slices.js';
import { addLatest, type SecretsCaller } from './caller.js';
import type { Secret, Vault } from './vault.js';

export interface Text {
  readonly text: string;
  /** Part of what is said, and not a name, an id or a setting. Only there is a known value looked for. */
  readonly isContent: boolean;
}

/** Below this, a scan is quicker than a digest. */
const WORTH_REMEMBERING = 512;

const NONE: readonly Span[] = [];

/** A password that could well be in a text by chance. */
const MAY_BE_A_WORD = /^(?:[^]{1,7}|[a-z_-]{8,15})$/i;

/** A word may follow an escape such as `\n`, or an option such as `-p`. */
const standsAlone = (text: string, start: number, end: number): boolean =>
  !/[a-z\d]/i.test(text.charAt(end)) &&
  /(?:^|[^a-z\d]|[\\-][a-z]|%[\da-f]{2})$/i.test(text.slice(Math.max(0, start - 3), start));

/** Replaces the secrets in one request or result with placeholders. */
export class Masking {
  /** What has been masked so far. */
  readonly secrets = new Set<Secret>();
  readonly kinds = new Set<SecretKind>();
  /** Whether any of them is new to this session. */
  hasNew = false;

  constructor(
    private readonly vault: Vault,
    private readonly caller: SecretsCaller,
  ) {}

  /** A kind that was found and must not be sent on, even masked. */
  get refused(): SecretKind | undefined {
    return [...this.kinds].find((kind) => this.vault.handlingOf(kind) === 'refuse');
  }

  /**
   * A value that one of the texts shows to be a secret is masked in all of them. A text that was masked before is masked
   * the same way again, whatever has been learnt since: a provider's cache and signatures depend on that.
   */
  mask(texts: readonly Text[]): string[] {
    return runAtOnce(this.masking(texts));
  }

  /** `mask`, for texts that may be long. */
  *masking(texts: readonly Text[]): Pausable<string[]> {
    const { spansByText } = this.vault;
    const read: (Text & { spans: readonly Span[]; key: string | undefined })[] = [];
    for (const { text, isContent } of texts) {
      if (text.length >= WORTH_REMEMBERING || read.length % 256 === 255) yield;
      const isKept = isContent || text.length >= WORTH_REMEMBERING;
      const key = isKept ? `${Number(isContent)}${hash('sha256', text, 'base64')}${this.caller.owner}` : undefined;
      const known = key === undefined ? undefined : spansByText.get(key);
      const spans = known ?? (yield* findSecrets(text)).filter(({ kind }) => this.vault.handlingOf(kind) !== 'pass');
      for (const span of spans) yield void this.#keep(text, span);
      read.push({ text, isContent, spans, key: known ? undefined : key });
    }

    const masked: string[] = [];
    for (const { text, isContent, spans, key } of read) {
      let all = spans;
      if (key !== undefined) {
        yield;
        // Another request may have sent the text on in the meantime.
        all = spansByText.get(key) ?? (isContent ? this.#withKnownValues(text, spans) : spans);
        spansByText.set(key, all.length > 0 ? all : NONE);
      }
      masked.push(all.length > 0 ? yield* this.#replace(text, all) : text);
    }
    return masked;
  }

  #keep(text: string, span: Span): Secret {
    const { owner, sessionId } = this.caller;
    const secret = this.vault.keep(owner, text.slice(span.start, span.end), span);
    this.hasNew ||= !secret.sessions.has(sessionId);
    addLatest(secret.sessions, sessionId);
    // Once the model has used a password, it could write a URL of its own with it and read that back.
    const host = span.host && !secret.isRestored && normalHost(span.host);
    if (host) addLatest(secret.origins, host);
    this.secrets.add(secret);
    this.kinds.add(span.kind);
    return secret;
  }

  #withKnownValues(text: string, spans: readonly Span[]): readonly Span[] {
    const values = this.vault.valuesOf(this.caller.owner);
    if (!values) return spans;
    const all = [...spans];
    const onFound = (secret: Secret, start: number): void => {
      const end = start + secret.value.length;
      if (secret.isCommonWord) return;
      // Otherwise any page that was read could hide a word from all of the caller's other conversations.
      const isInUse = secret.isRestored || this.secrets.has(secret);
      if (MAY_BE_A_WORD.test(secret.value) && !(isInUse && standsAlone(text, start, end))) return;
      all.push({ start, end, kind: secret.kind });
    };
    for (let at = 0; at <= spans.length; at++) {
      values.search(text, spans[at - 1]?.end ?? 0, spans[at]?.start ?? text.length, onFound);
    }
    return disjoint(all);
  }

  *#replace(text: string, spans: readonly Span[]): Pausable<string> {
    let masked = '';
    let from = 0;
    for (const span of spans) {
      masked += text.slice(from, span.start) + this.#keep(text, span).placeholder;
      from = span.end;
      yield;
    }
    return masked + text.slice(from);
  }
}
