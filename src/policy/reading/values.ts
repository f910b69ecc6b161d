import type { Value } from './entry.js';

const QUOTED = /^(?:"((?:\\.|[^"\\])*)"|'((?:''|[^'])*)')(?:\s+#.*)?$/s;
const COMMENT_OR_QUOTED = /"[^"\n]*"|'[^'\n]*'|((?:^|(?<=\s))#.*)/g;
const LIST_ITEM = /(?:"[^"]*"|'[^']*'|[^,])+/g;

/** Takes off the quotes around a whole value. */
export function unquote(text: string): string {
  const [, double, single] = QUOTED.exec(text) ?? [];
  if (single !== undefined) return single.replaceAll("''", "'");
  if (double === undefined) return text;
  // YAML doubles every backslash. One that stands alone shows a regex that was put in quotes as it was.
  const asYaml = double.replace(/\\[\\"]/g, '').includes('\\') ? undefined : double.replace(/\\([\\"])/g, '$1');
  return asYaml ?? double;
}

const withoutComments = (text: string): string =>
  text.replace(COMMENT_OR_QUOTED, (match, comment?: string) => (comment === undefined ? match : '')).trim();

/** Free text, such as a title, in which `#` is an ordinary character. */
export function textOf({ text }: Value): string {
  const joined = text.replaceAll('\n', ' ');
  // A title that matches on JSON is full of quotes, which people do not always escape.
  return QUOTED.test(joined) ? unquote(joined) : (/^(["'])([A-Z_]+:.*)\1$/s.exec(joined)?.[2] ?? joined);
}

export const wordOf = ({ text }: Value): string => unquote(withoutComments(text).replaceAll('\n', ' ')).trim();

export function itemsOf({ text, line }: Value): Value[] {
  return (withoutComments(text).match(LIST_ITEM) ?? []).flatMap((part) => {
    const item = part
      .trim()
      .replace(/^\[|\]$/g, '')
      .trim();
    if (item === '') return [];
    return QUOTED.test(item) ? itemsOf({ text: unquote(item), line }) : [{ text: item, line }];
  });
}
