import type { Effect } from '../policy.js';
import { nearest } from '../suggest.js';
import { BrokenRule, type Check } from './check.js';
import { patternRule } from './pattern-rule.js';

const EFFECTS: Record<string, Effect> = { BLOCK: 'block', REQUIRE_APPROVAL: 'hold', WARN: 'warn' };
const KEYWORD = /^(BLOCK|REQUIRE_APPROVAL|WARN):/;
const NEAR_KEYWORDS = [...Object.keys(EFFECTS), 'REQUIRE APPROVAL', 'REQUIRE-APPROVAL', 'DENY', 'HOLD'];
const FIRST_WORD = /^(require.approval|\w{4,})(\s*:)?(.*)$/is;
const LOOKS_LIKE_PATTERN = /[\^\\]|\$(?!\d)| WHERE /;
/** What is left as the "reason" when a URL or a JSON field was cut at its colon. */
const REST_OF_PATTERN = /^(?::\/\/|":["\\[])/;
/** Steps over escapes and classes, to find the parentheses and colons that count. */
const SYNTAX = /\\.|\[(?:\\.|[^\\\]])*\]|[():]/g;

export const isTitleRule = (title: string): boolean => KEYWORD.test(title);

/** Whether a title that is no rule was probably meant as one. A name such as "Block: risky tools" is in doubt. */
export function nearTitleRule(title: string): 'surely' | 'perhaps' | undefined {
  const [, word = '', colon, rest = ''] = FIRST_WORD.exec(title) ?? [];
  const shouted = word === word.toUpperCase();
  const isKeyword = NEAR_KEYWORDS.includes(word.toUpperCase());
  if (isTitleRule(title) || !(isKeyword || (shouted && nearest(word, NEAR_KEYWORDS)))) return undefined;
  if (!colon) return shouted && LOOKS_LIKE_PATTERN.test(rest) ? 'surely' : undefined;
  if (LOOKS_LIKE_PATTERN.test(rest) || /^\S/.test(rest)) return 'surely';
  return isKeyword ? 'perhaps' : undefined;
}

/** `KEYWORD:toolPattern[ WHERE argPattern][:reason]` */
export function titleRule(title: string): Check {
  const [keyword = '', word = ''] = KEYWORD.exec(title) ?? [];
  const effect = EFFECTS[word] ?? 'block';
  const rest = title.slice(keyword.length);
  const end = endOfPatterns(rest);
  const patterns = rest.slice(0, end);
  const where = /\sWHERE(?:\s|$)/i.exec(patterns);
  const toolPattern = patterns.slice(0, where?.index).trim();
  const argPattern = where ? patterns.slice(where.index + where[0].length).trimStart() : undefined;
  const rule = patternRule({ effect, toolPattern, argPattern, reason: rest.slice(end + 1).trim() });

  const refuse = (message: string): Error =>
    effect === 'warn' ? new Error(message) : new BrokenRule(message, rule.tools);
  if (toolPattern === '') throw refuse(`The rule names no tool. Write ${keyword}.* for every tool.`);
  if (argPattern === '') throw refuse('There is no pattern after WHERE.');
  if (where && !where[0].includes('WHERE')) throw refuse('Write WHERE in capitals.');
  if (where && REST_OF_PATTERN.test(rest.slice(rest[end - 1] === '"' ? end - 1 : end))) {
    throw refuse(`A colon ends the pattern after "${argPattern}". Write \\: for a colon that is part of it.`);
  }
  return rule;
}

/** The first colon that is unescaped and outside any group or class. */
function endOfPatterns(text: string): number {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(SYNTAX)) {
    if (token === '(') depth++;
    else if (token === ')') depth--;
    else if (token === ':' && depth <= 0) return index;
  }
  // With a group left open, the last colon is the best guess, and keeps the reason out of the error.
  return depth > 0 && /[^?]:/.test(text) ? text.lastIndexOf(':') : text.length;
}
