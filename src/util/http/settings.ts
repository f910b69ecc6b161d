import { UserError } from '../errors.js';

// No message here quotes a value: a key pasted into the wrong variable would be printed.

/** The URL with no `/` or `/api/v1` at its end. `name` is the setting that it came from. */
export function baseUrlOf(name: string, text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new UserError(`${name} must be an http:// or https:// URL with no credentials or query.`);
  }
  return url.origin + url.pathname.replace(/(\/api\/v1)?\/*$/, '');
}

/** A key or id that is fit for a header. */
export function headerWordOf(name: string, text: string): string {
  const word = text.trim();
  if (!/^[\x21-\x7e]+$/.test(word)) throw new UserError(`${name} must be one word of printable ASCII. Copy it again.`);
  return word;
}
