import { dialectsOf } from './dialects.js';
import { startsWithVerb } from './keywords.js';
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
