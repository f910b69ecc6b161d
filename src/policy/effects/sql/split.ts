import type { Dialect } from './dialects.js';

export interface RawStatement {
  readonly text: string;
  /** In lower case and with no comments. A string is `?`, and a quoted name starts with `_`, so neither is a keyword. */
  readonly code: string;
  /** A string, a name or a comment in it never closes. */
  readonly unclosed: boolean;
}

const COMMENT_MARK = /\/\*|\*\//g;

function endOfNestedComment(text: string, start: number): number | undefined {
  COMMENT_MARK.lastIndex = start;
  let depth = 1;
  for (let mark; (mark = COMMENT_MARK.exec(text));) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return COMMENT_MARK.lastIndex;
  }
  return undefined;
}

const asName = (quoted: string): string =>
  quoted.length > 5 && /^.\w{1,64}.$/.test(quoted) ? ` _${quoted.slice(1, -1)} ` : ' _ ';

/** Cuts a script at its semicolons, as the dialect would. `standIn` gives what a string becomes in the code. */
export function* splitStatements(
  text: string,
  { tokens }: Dialect,
  standIn: (string: string) => string = () => ' ? ',
): Generator<RawStatement, void, void> {
  let start = 0;
  let at = 0;
  let code = '';
  let hasExecutedComment = false;
  const statement = (end: number, unclosed = false): RawStatement => ({
    text: text.slice(start, end).trim(),
    code: (hasExecutedComment ? code.replaceAll('*/', ' ') : code).toLowerCase().replace(/\s+/g, ' ').trim(),
    unclosed,
  });

  for (;;) {
    tokens.lastIndex = at;
    const match = tokens.exec(text);
    code += text.slice(at, match?.index);
    if (!match) break;
    const [token, comment, string] = match;
    const end = comment === '/*' ? endOfNestedComment(text, tokens.lastIndex) : tokens.lastIndex;
    if (end === undefined || match.at(-1) !== undefined) return yield statement(text.length, true);
    at = end;
    hasExecutedComment ||= comment !== undefined && /^\/\*M?!\d*$/.test(token);
    if (token !== ';') code += comment ? ' ' : string ? standIn(token) : asName(token);
    else {
      if (code.trim()) yield statement(match.index);
      [start, code] = [at, ''];
    }
  }
  if (code.trim()) yield statement(text.length);
}
