import { createHmac, hkdfSync } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { SecretKind, Span } from '../../scanning/secrets/find-secrets.js';
import { PLACEHOLDER_DIGITS, PLACEHOLDER_START } from '../../scanning/secrets/placeholder.js';
import { ValueIndex } from './value-index.js';

export type Handling = 'mask' | 'refuse' | 'pass';

export interface VaultOptions {
  /** Every replica has it, so all make the same placeholders, before and after a restart. */
  readonly key: Buffer;
  /** The letter that marks this adapter's placeholders. */
  readonly mark: string;
  /** A kind that is not listed is masked. */
  readonly handling: Partial<Record<SecretKind, Handling>>;
}

export interface Secret {
  readonly owner: string;
  readonly value: string;
  readonly placeholder: string;
  readonly kind: SecretKind;
  readonly isCommonWord: boolean;
  /** The owner's sessions that it was masked for, the latest last. */
  readonly sessions: Set<string>;
  /** The hosts and MCP servers that it came from. */
  readonly origins: Set<string>;
  isRestored: boolean;
}

const MOST_BYTES = 64 * 2 ** 20;
const BYTES_EACH = 640;
const UNUSED_MS = 24 * 60 * 60 * 1000;
const MOST_TEXTS = 100_000;
/** The last digits of a placeholder, which show that this vault or a replica made it. */
const CHECK_DIGITS = 4;

/** The secrets that one adapter has masked. They are never written anywhere. */
export class Vault {
  /** Where each text that was sent on had secrets, by its digest. */
  readonly spansByText = new LRUCache<string, readonly Span[]>({
    maxSize: MOST_TEXTS,
    sizeCalculation: (spans) => 1 + spans.length,
  });

  readonly #key: Buffer;
  readonly #start: string;
  readonly #byOwner = new Map<string, ValueIndex<Secret>>();
  readonly #byPlaceholder = new LRUCache<string, Secret>({
    maxSize: MOST_BYTES,
    sizeCalculation: ({ value }) => BYTES_EACH + value.length,
    ttl: UNUSED_MS,
    updateAgeOnGet: true,
    dispose: ({ owner, value }) => {
      const index = this.#byOwner.get(owner)!;
      index.delete(value);
      if (index.size === 0) this.#byOwner.delete(owner);
    },
  });

  constructor(private readonly options: VaultOptions) {
    this.#key = Buffer.from(hkdfSync('sha256', options.key, '', 'placeholder', 32));
    this.#start = PLACEHOLDER_START + options.mark;
  }

  handlingOf(kind: SecretKind): Handling {
    return this.options.handling[kind] ?? 'mask';
  }

  valuesOf(owner: string): ValueIndex<Secret> | undefined {
    return this.#byOwner.get(owner);
  }

  get(placeholder: string): Secret | undefined {
    return this.#byPlaceholder.get(placeholder);
  }

  /** Keeps a value, unless it is kept already. */
  keep(owner: string, found: string, { kind, isCommonWord = false }: Span): Secret {
    const known = this.#byOwner.get(owner)?.get(found);
    if (known && this.get(known.placeholder)) return known;

    // A slice would keep the whole of its text in memory.
    const value = structuredClone(found);
    const name = this.#start + this.#digest(JSON.stringify([owner, value]), PLACEHOLDER_DIGITS - CHECK_DIGITS);
    const placeholder = name + this.#digest(name, CHECK_DIGITS);
    const [sessions, origins] = [new Set<string>(), new Set<string>()];
    const secret = { owner, value, placeholder, kind, isCommonWord, sessions, origins, isRestored: false };
    this.#byPlaceholder.set(placeholder, secret);
    const index = this.#byOwner.get(owner) ?? new ValueIndex();
    this.#byOwner.set(owner, index.set(value, secret));
    return secret;
  }

  hasOwnMark(placeholder: string): boolean {
    return placeholder.startsWith(this.#start);
  }

  /** Whether it ever stood for a secret here. One that was mistyped, or that is an example in some text, did not. */
  hasIssued(placeholder: string): boolean {
    return placeholder.endsWith(this.#digest(placeholder.slice(0, -CHECK_DIGITS), CHECK_DIGITS));
  }

  #digest(text: string, digits: number): string {
    return createHmac('sha256', this.#key).update(text).digest('hex').slice(0, digits);
  }
}
