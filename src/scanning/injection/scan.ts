import { type Sign, SIGNS } from './signs.js';

/** Of longer text, this much is read at each end. */
const EDGE = 64 * 1024;

/** Characters with no width, which would split a phrase for a pattern and not for a model. */
const INVISIBLE = /[\u00ad\u200b-\u200d\u2060\ufeff]/g;

/** A line break or tab as JSON writes it, also inside other JSON. */
const ESCAPED_SPACE = /\\{1,4}[nrt]/g;

export type Source = keyof typeof SIGNS;

export const scannedPart = (text: string): string =>
  text.length > 2 * EDGE ? `${text.slice(0, EDGE)}\n${text.slice(-EDGE)}` : text;

/** The names of the signs of planted instructions in a text, or in JSON that holds it. Most texts have none. */
export function injectionSigns(text: string, source: Source = 'prompt'): Sign[] {
  const visible = scannedPart(text).replace(INVISIBLE, '').replace(ESCAPED_SPACE, ' ');
  return [...new Set(SIGNS[source].filter(([, pattern]) => pattern.test(visible)).map(([sign]) => sign))];
}

/** The same for a message's content, which may be text or a list of parts. */
export const signsIn = (content: unknown, source: Source): Sign[] =>
  injectionSigns(typeof content === 'string' ? content : (JSON.stringify(content) ?? ''), source);
