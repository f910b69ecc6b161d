const NAME = String.raw`[^\s;(]{1,200}`;
const END = String.raw`\s{0,99}(?:;|$)`;
const SHAPE = new RegExp(
  String.raw`(?:^|;|\*/)(?:\s{0,9}--[^;\n]{0,200}\n){0,9}\s{0,99}(?:${[
    String.raw`select\s[^;]{0,500}?\b(?:from|into)\s+${NAME}(?:${END}|\s+(?:where|from|limit|order|group|join)\b)`,
    String.raw`with\s+(?:recursive\s+)?\w+\s+as\s*\(`,
    String.raw`(?:insert|replace|merge)\s+into\s+${NAME}\s*(?:\(|values|select|set|using)`,
    String.raw`update\s+${NAME}\s+set\s+${NAME}\s*=`,
    String.raw`delete\s+from\s+${NAME}(?:${END}|\s+(?:where|using|returning)\b)`,
    String.raw`(?:drop\s+(?:table|database|schema|view|index)|truncate(?:\s+table)?)\s+(?:if\s+exists\s+)?${NAME}(?:${END}|,|\s+(?:cascade|with)\b)`,
    String.raw`alter\s+table\s+${NAME}\s+(?:add|drop|alter|rename|modify)\b`,
    String.raw`create\s+table\s+(?:if\s+not\s+exists\s+)?${NAME}\s*(?:\(|as\s+select)`,
  ].join('|')})`,
  'i',
);
/** A dash after the first word makes it a program, as in `truncate -s0` or `update-alternatives`. */
const START =
  /^[\s(]*(?:--|\/\*|(?:select|with|insert|replace|merge|update|delete|truncate|drop|create|alter|grant|revoke|call|exec|execute|do|copy|begin|set|pragma|vacuum|explain)\b(?! ?-[a-z]))/i;

/** Enough for text that is likely to be SQL anyway. */
export const startsAsSql = (text: string): boolean => START.test(text);

const SENTENCE = /^\s*(?:update|(?:delete|truncate) [a-z]+) [a-z][a-z ,.?!'-]*$/i;
const CLAUSE =
  /\b(?:from|where|set|table|only|cascade|restrict|identity|select|insert|drop|create|alter|exec|execute)\b/i;

/** A request such as "update my address" starts with a verb of SQL, and has none of the clauses that must follow. */
export const isProse = (text: string): boolean => SENTENCE.test(text) && !CLAUSE.test(text);

/** For text that may as well be prose: only the shape of a whole statement counts. */
export const holdsStatement = (text: string): boolean => SHAPE.test(text);

export const isSqlStatement = (text: string): boolean => startsAsSql(text) && holdsStatement(text);
