/* eslint-disable no-control-regex -- These characters are what this file is about. */
import type { Word } from './reading.js';

const CONTROL = /[\0\x03\x08\x15\x17\x7f]|\r(?!\n|$)/;
const OPERATOR = /^\s*(?:[|;]|&(?!>))+/;

export const beforeNul = (text: string): string => text.split('\0', 1)[0] ?? '';

/** A program's argument ends at its first NUL. */
export const argumentOf = (text: string): Word => ({ text: text.includes('\0') ? beforeNul(text) : text });

/**
 * The lines that a shell may be given for this text, since a tool does not say how it hands the text over.
 * Standard input drops each NUL, `sh -c` ends at the first, and a terminal also obeys Return and its erasing keys.
 */
export function formsOf(text: string): string[] {
  // In a terminal, a line that starts with an operator may go on from one that was typed before.
  if (!CONTROL.test(text)) return OPERATOR.test(text) ? [text, text.replace(OPERATOR, '')] : [text];
  const piped = text.replaceAll('\0', '');
  return [...new Set([piped, beforeNul(text), typed(piped)])];
}

function typed(text: string): string {
  if (!CONTROL.test(text)) return text;
  const kept: string[] = [];
  const eraseWhile = (pattern: RegExp): void => {
    while (pattern.test(kept.at(-1) ?? '')) kept.pop();
  };
  for (const key of text) {
    if (key === '\x03' || key === '\x15') eraseWhile(/./);
    else if (key === '\x17') [/[ \t]/, /\S/].forEach(eraseWhile);
    else if (key !== '\b' && key !== '\x7f') kept.push(key === '\r' ? '\n' : key);
    else if (kept.at(-1) !== '\n') kept.pop();
  }
  return kept.join('');
}
