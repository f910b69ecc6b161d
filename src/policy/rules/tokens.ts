import { ACTIONS } from '../effects/shell/index.js';
import { oneOf } from '../suggest.js';
import { BrokenRule, type ToolFilter } from './check.js';

const TOOL_NAME = /^[\p{L}\p{N}_.:/@-]+$/u;

export const ACTION_TOKENS = ACTIONS.map(({ name }) => `action:${name}`);

export const isAction = (token: string): boolean => /^action:/i.test(token);

/** A tool's name, in lower case. */
export function readTool(text: string): string {
  if (isAction(text)) throw new Error(`"${text}" is an action, and this key takes tool names.`);
  if (/[*?]/.test(text))
    throw new BrokenRule(
      `"${text}" is a glob. Name each tool, or use a title rule, which takes a regex.`,
      toolsMentionedIn(text),
    );
  if (!TOOL_NAME.test(text))
    throw new BrokenRule(`"${text}" is not one name. Put commas between names.`, toolsMentionedIn(text));
  return text.toLowerCase();
}

/** A tool's name or an `action:` name, in lower case. */
export const readToken = (text: string): string => (isAction(text) ? oneOf(text, ACTION_TOKENS) : readTool(text));

/** The tools whose calls can have this token. Any tool may have an action. */
export const toolsWith = (token: string): ToolFilter | undefined =>
  isAction(token)
    ? undefined
    : { description: token, literals: [[token]], test: (name) => name.toLowerCase() === token };

/** The action that a token names, if it names one. */
export const actionOf = (token: string): string | undefined =>
  isAction(token) ? token.slice('action:'.length) : undefined;

/** What a broken name or tool pattern may have meant: any tool whose name holds one of its words, or every tool if a branch has none. */
export function toolsMentionedIn(source: string): ToolFilter {
  const branches = source
    .toLowerCase()
    .replace(/\\[a-z]|\[[^\]]*\]|\(\?[a-z]*[:)]|\{[\d,]*\}|\w[?*]/g, ' ')
    .split('|')
    .map((branch) => branch.match(/\w+/g) ?? []);
  const words = branches.flat();
  const any = source.includes('?!') || branches.some((branch) => branch.length === 0);
  return {
    description: `named in /${source}/`,
    literals: [],
    test: (name) => any || words.some((word) => name.toLowerCase().includes(word)),
  };
}
