import { ACTIONS } from '../../shell/index.js';
import { oneOf } from '../suggest.js';
import type { ToolFilter } from './check.js';

const TOOL_NAME = /^[\p{L}\p{N}_.:/@-]+$/u;

export const ACTION_TOKENS = ACTIONS.map(({ name }) => `action:${name}`);

export const isAction = (token: string): boolean => /^action:/i.test(token);

/** A tool's name, in lower case. */
export function readTool(text: string): string {
  if (isAction(text)) throw new Error(`"${text}" is an action, and this key takes tool names.`);
  if (/[*?]/.test(text))
    throw new Error(`"${text}" is a glob. Name each tool, or use a title rule, which takes a regex.`);
  if (!TOOL_NAME.test(text)) throw new Error(`"${text}" is not one name. Put commas between names.`);
  return text.toLowerCase();
}

/** A tool's name or an `action:` name, in lower case. */
export const readToken = (text: string): string => (isAction(text) ? oneOf(text, ACTION_TOKENS) : readTool(text));

/** The tools whose calls can have this token. Any tool may have an action. */
export const toolsWith = (token: string): ToolFilter | undefined =>
  isAction(token)
    ? undefined
    : { description: token, literals: [[token]], test: (name) => name.toLowerCase() === token };
