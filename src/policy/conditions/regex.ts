import { messageOf } from '../../util/errors.js';

const LEADING_FLAGS = /^\(\?([ims]+)\)/;
const ESCAPE_OR_CLASS = /\\x\{|\\.|\[:\^?[a-z]+:\]/gs;
/** JavaScript reads these as plain letters, so a pattern from another engine would load and never match. */
const FOREIGN = /^(?:\\(?![bBcdDfknrsStuvwWx]$)[a-zA-Z]|\[:)/;

/** The pattern of a `matches`: a JavaScript regex, which may start with flags as CEL writes them. Throws if it is none. */
export function readRegex(pattern: string): RegExp {
  const fault = (why: string): Error => new Error(`The pattern ${JSON.stringify(pattern)} ${why}`);
  if (pattern.includes('\b')) throw fault('holds a backspace. For a word boundary, use a raw string: r"\\bword\\b".');
  const foreign = pattern.match(ESCAPE_OR_CLASS)?.find((token) => FOREIGN.test(token));
  if (foreign) throw fault(`uses ${foreign}, which JavaScript regexes lack. Use ^, $ or a class such as [a-z].`);
  const [prefix = '', flags = ''] = LEADING_FLAGS.exec(pattern) ?? [];
  try {
    return new RegExp(pattern.slice(prefix.length), flags);
  } catch (error) {
    const hint = /\(\?-?[a-zU]/.test(pattern) ? ' The flags (?i), (?m) and (?s) can only start it, as in (?is).' : '';
    throw fault(`is not a JavaScript regex: ${messageOf(error).split(': ').at(-1)?.toLowerCase()}.${hint}`);
  }
}
