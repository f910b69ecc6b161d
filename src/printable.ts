/**
 * Runs of what a terminal or a page would obey or hide: controls, line separators, direction marks, zero-width spaces
 * and tag characters. Joiners are left alone, as Persian and emoji are written with them.
 */
export const NOT_TEXT = /([\p{Cc}\p{Bidi_Control}\u2028\u2029\u200b\u2060-\u2064\ufeff\u{e0000}-\u{e007f}]+)/gu;

const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Makes text from a model or a file safe to show on one line. JSON stays valid, and means the same. */
export const printable = (text: string): string => text.replace(NOT_TEXT, (run) => run.replace(/[^]/g, escaped));
