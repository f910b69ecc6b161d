import { dialectsOf } from './dialects.js';
import { startsWithVerb } from './keywords.js';
import { holdsStatement } from './shape.js';
import { splitStatements } from './split.js';

const IN_PROCEDURE =
  /^(?:if|else\w*|elsif|when|case|while|loop|repeat|until|for|return|open|leave|raise|print|exception)\b/;
/** Snowflake has `rm` and `ls` too, but they take a stage. */
const AS_PROGRAM = /^(?:rm|ls) (?![@?])/;
const isForeign = (code: string): boolean =>
  /^[a-z/.]/.test(code) && (AS_PROGRAM.test(code) || !(startsWithVerb(code) || IN_PROCEDURE.test(code)));

/** Whether some part of the text is no SQL in any dialect, and so may be meant for a shell. */
export function hasForeignPart(text: string, speaker: string): boolean {
  return dialectsOf(speaker, text).every((dialect) => {
    for (const { code } of splitStatements(text, dialect)) if (isForeign(code)) return true;
    return false;
  });
}

export function hasSeveralStatements(text: string, speaker: string): boolean {
  return dialectsOf(speaker, text).some((dialect) => {
    const [, second] = splitStatements(text, dialect);
    return second !== undefined;
  });
}

const withoutStrings = (text: string): string => text.replace(/'[^']*'?|"[^"]*"?/g, '?');

/** SQL has bars and line breaks of its own, so after those it takes an option, a path or a URL to suggest a program. */
const JOINED = /&&|\$\(|[|&\n][ \t]{0,99}(?:[\w./-]{1,64} ){1,3}(?:--?[a-z]|[~./][\w/]|[~/]\s*$|https?:)/;

/** Whether a shell would find another command after the SQL, as in `SELECT 1 && cat .env`. */
export const joinsCommand = (text: string): boolean => JOINED.test(withoutStrings(text));

/** Whether a statement follows something else, as in `cd app && DELETE FROM t`. */
export const hasStatementPart = (text: string): boolean =>
  holdsStatement(withoutStrings(text).replace(/&&|\|\||\n(?=[A-Z]{4})/g, ';'));
