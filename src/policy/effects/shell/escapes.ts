const ESCAPE = /\\(?:x([\da-f]{1,2})|u([\da-f]{4})|([0-7]{1,3})|([nrt\\'"`\n]))/gi;
const LETTERS: Record<string, string> = { n: '\n', r: '\r', t: '\t', '\n': '' };

/** Decodes the backslash escapes that C, `printf` and the scripting languages share. Any other is left as it is. */
export const decodeEscapes = (text: string): string =>
  text.includes('\\')
    ? text.replace(ESCAPE, (_whole, byte?: string, unit?: string, octal?: string, letter: string = '') => {
        const digits = byte ?? unit ?? octal;
        return digits ? String.fromCharCode(parseInt(digits, octal ? 8 : 16)) : (LETTERS[letter] ?? letter);
      })
    : text;
