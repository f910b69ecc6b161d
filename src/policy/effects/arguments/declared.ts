import { oneOf } from '../../suggest.js';

/** What a rule file can say that an argument is. `text` is an argument with no effect. */
export const MEANINGS = ['command', 'code', 'read', 'write', 'patch', 'url', 'sql', 'text'] as const;
export type Meaning = (typeof MEANINGS)[number];

/** One item of `tool_arguments`. */
export interface Declaration {
  /** The tool's name and the argument's, joined by dots and in lower case: `export.options.target`. */
  readonly argument: string;
  readonly meaning: Meaning;
}

export function readDeclaration(text: string): Declaration {
  const [, argument, meaning] = /^([\p{L}\p{N}_:/@-]+(?:\.[\p{L}\p{N}_:/@$-]+)+)\s*=\s*(\S+)$/u.exec(text) ?? [];
  if (!argument || !meaning)
    throw new Error(`"${text}" is not of the form "TOOL.ARGUMENT = MEANING", as in "report.source = sql".`);
  return { argument: argument.toLowerCase(), meaning: oneOf(meaning, MEANINGS) };
}

/** The meanings of one tool's arguments, by their dotted names. `names` are all that the tool is known by. */
export function declaredFor(
  names: readonly string[],
  declarations: readonly Declaration[],
): Map<string, Meaning[]> | undefined {
  let meanings: Map<string, Meaning[]> | undefined;
  for (const { argument, meaning } of declarations) {
    const tool = names.find((name) => argument.startsWith(`${name.toLowerCase()}.`));
    if (tool === undefined) continue;
    const key = argument.slice(tool.length + 1);
    (meanings ??= new Map()).set(key, [...(meanings.get(key) ?? []), meaning]);
  }
  return meanings;
}
