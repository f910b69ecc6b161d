/** What a signed record carries. */
export interface Signature {
  /** An Ed25519 key, as the base64 line of its PEM file. */
  readonly public_key: string;
  /** Base64. */
  readonly signature: string;
}

/** From here on, this key may sign. Only its public half is ever stored. */
export interface SigningKeyAdded {
  readonly event: 'signing_key';
  readonly at: string;
  readonly public_key: string;
}

export type SigningEvent = SigningKeyAdded;
