import { PROMPT_PARTS } from './secret-patterns.js';

/** The shortest token, which is a JWT with no signature. */
const LONG_WORD = 13;
/** Nothing can be skipped in text that has no gaps. */
const ENDLESS_WORD = 4096;
/** A token's pattern looks this far back, for the backslash of an escape or for a bot's id. */
const BEFORE_TOKEN = 11;
/** In less text than this, one pattern is quicker than several. */
const WORTH_SKIMMING = 128;

const IN_WORD = Uint8Array.from({ length: 128 }, (_, code) => Number(/[\w+/.-]/.test(String.fromCharCode(code))));

function isInWord(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  return code < 128 && IN_WORD[code] === 1;
}

/**
 * False only if `PROMPT_SECRETS` has no match in the text. It is quicker than that pattern because tokens are long
 * words: it looks where the next long word would have to end, and jumps on from any gap that it finds there.
 */
export function mayHoldSecret(text: string): boolean {
  if (text.length < WORTH_SKIMMING) return PROMPT_PARTS.whole.test(text);
  const { token, afterName, keyBlock, urlPassword, bearer, personal, personalStart } = PROMPT_PARTS;
  for (let start = 0; start + LONG_WORD <= text.length;) {
    let at = start + LONG_WORD - 1;
    while (at >= start && isInWord(text, at)) at--;
    if (at < start) {
      at = start + LONG_WORD;
      while (at < text.length && isInWord(text, at)) if (++at - start > ENDLESS_WORD) return true;
      afterName.lastIndex = start;
      if (afterName.test(text) || token.test(text.slice(Math.max(0, start - BEFORE_TOKEN), at))) return true;
    }
    start = at + 1;
  }
  return (
    keyBlock.test(text) ||
    bearer.test(text) ||
    (text.includes('@') && urlPassword.test(text)) ||
    (personalStart.test(text) && personal.some((part) => part.test(text)))
  );
}
