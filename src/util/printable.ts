/**
 * What a terminal or a page would obey or hide: controls, line separators, whatever Unicode says to draw as nothing,
 * and spaces that pass for the plain one, which a shell does not split words on.
 */
const HIDDEN = String.raw`[\p{Cc}\p{DI}\u2028\u2029\ufff9-\ufffb\u00a0\u2000-\u200a\u202f\u205f]`;

/** Persian and emoji are written with a joiner or a style selector after a character. One carries no hidden message. */
const SPELLING = String.raw`[^\p{ASCII}\p{DI}](?:\u200c|\u200d|\ufe0e|\ufe0f|\ufe0f\u200d)`;

export const NOT_TEXT = new RegExp(`${HIDDEN}(?<!${SPELLING})${HIDDEN}*`, 'gu');

const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Makes text from a model or a file safe to show on one line. JSON stays valid, and means the same. */
export const printable = (text: string): string => text.replace(NOT_TEXT, (run) => run.replace(/[^]/g, escaped));

/** A tool as people are shown it. It may still need `printable`. */
export const toolLabel = ({ server, tool }: { server: string | null; tool: string }): string =>
  server === null ? tool : `${server}/${tool}`;
