import { isOption, type Word } from './reading.js';

export interface Options {
  /** Each option that was given, with its value if it takes one. */
  readonly given: ReadonlyMap<string, Word | undefined>;
  /** Everything from the first operand on. */
  readonly rest: readonly Word[];
}

/**
 * Reads leading options as getopt does. `valued` names those that take a value, such as `-u` and `--user`, and
 * nothing after an option in `last` is one.
 */
export function readOptions(
  args: readonly Word[],
  valued: Pick<ReadonlySet<string>, 'has'>,
  last: readonly string[] = [],
): Options {
  const given = new Map<string, Word | undefined>();
  let next = 0;
  for (let word = args[0]; word && isOption(word); word = args[next]) {
    if (last.some((flag) => given.has(flag))) break;
    const { text } = word;
    next++;
    if (text === '--') break;
    if (text.startsWith('--') || valued.has(text)) {
      const equals = text.indexOf('=');
      if (equals > 0) given.set(text.slice(0, equals), { ...word, text: text.slice(equals + 1) });
      else given.set(text, valued.has(text) ? args[next++] : undefined);
      continue;
    }
    for (let at = 1; at < text.length; at++) {
      const flag = `-${text[at]}`;
      if (valued.has(flag)) {
        given.set(flag, at + 1 < text.length ? { ...word, text: text.slice(at + 1) } : args[next++]);
        break;
      }
      given.set(flag, undefined);
    }
  }
  return { given, rest: args.slice(next) };
}

export const hasAny = ({ given }: Options, flags: Iterable<string>): boolean =>
  [...flags].some((flag) => given.has(flag));

export const valueOf = ({ given }: Options, flags: Iterable<string>): Word | undefined =>
  [...flags].map((flag) => given.get(flag)).find((value) => value !== undefined);
