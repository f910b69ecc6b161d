export const PLACEHOLDER_START = 'REDACTED_';

/** How many hex digits follow the adapter's letter. */
export const PLACEHOLDER_DIGITS = 20;

/**
 * Stands for one secret until it is restored. It is a plain word, so a model has no cause to quote or escape it in
 * any language. The letter after the start says which adapter made it.
 */
export const PLACEHOLDERS = new RegExp(`${PLACEHOLDER_START}[a-z][0-9a-f]{${PLACEHOLDER_DIGITS}}`, 'g');
