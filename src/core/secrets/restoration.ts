import { PLACEHOLDERS } from '../../scanning/secrets/placeholder.js';
import type { SecretsCaller } from './caller.js';
import type { Secret, Vault } from './vault.js';

/** Puts the secrets back in what a model says to one caller. */
export class Restoration {
  /** A call is released as it was judged, even if the vault forgets a value while the call is held. */
  readonly #used = new Map<string, Secret>();

  constructor(
    private readonly vault: Vault,
    private readonly caller: SecretsCaller,
  ) {}

  /** False if nothing at all has been masked for the caller, which is the usual case. */
  get isNeeded(): boolean {
    return this.vault.valuesOf(this.caller.owner) !== undefined;
  }

  secretOf(placeholder: string): Secret | undefined {
    const secret = this.#used.get(placeholder) ?? this.vault.get(placeholder);
    if (secret?.owner !== this.caller.owner) return undefined;
    if (!this.#used.has(placeholder) && !secret.sessions.has(this.caller.sessionId)) return undefined;
    secret.isRestored = true;
    this.#used.set(placeholder, secret);
    return secret;
  }

  /** No secret holds a character that JSON escapes, so this also works on JSON text, however deeply it is quoted. */
  restore(text: string, write = (secret: Secret): string => secret.value): string {
    return text.replace(PLACEHOLDERS, (placeholder) => {
      const secret = this.secretOf(placeholder);
      return secret ? write(secret) : placeholder;
    });
  }

  /**
   * Whether a placeholder that cannot be restored should have been. Another adapter's is for that adapter to restore.
   * One that only looks like ours is plain text if the model `wasGiven` it, and a slip of the model's if not.
   */
  isLost(placeholder: string, wasGiven: (placeholder: string) => boolean): boolean {
    return this.vault.hasOwnMark(placeholder) && (this.vault.hasIssued(placeholder) || !wasGiven(placeholder));
  }
}
