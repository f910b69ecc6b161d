import ignore, { type Ignore } from 'ignore';

const HOME = /^(?:[a-z]:)?\/(?:(?:home|Users)\/[^/]+|root|var\/root)(?=\/|$)/i;
/** With no more than this to go by, a relative path is taken to start in the home folder. */
const KEPT_AT_HOME = /^\.(?:ssh|aws|gnupg|kube|docker|azure|netrc)(?:\/|$)/;
const GLOB = /[*?[]/;

export function readPathPattern(text: string): string {
  const pattern = text.replace(/^(!?)(?:\$HOME|\$\{HOME\})(?=\/|$)/, '$1~').replace(/^(!?)\.\//, '$1/');
  const refuse = (why: string): Error => new Error(`"${text}" ${why}`);
  const [, inner] = /^(?:Read|Edit|Write)\((.+)\)$/.exec(pattern) ?? [];
  if (inner) throw refuse(`names a tool around the path. Write only "${inner}".`);
  if (/^!?[`"'\u2018-\u201f]|[`\u2018\u201c-\u201f]/.test(pattern))
    throw refuse('has quotes or backticks that would count as part of the name. Remove them.');
  if (/\p{Cf}|[^\S ]/u.test(pattern)) throw refuse('has a character that cannot be seen. Type it again.');
  if (/[{}]/.test(pattern)) throw refuse('has braces, which .gitignore patterns do not. List each path.');
  if (/\\\w|^!?[a-z]:/i.test(pattern))
    throw refuse('is a Windows path. Write it with / and no drive, as in "/Data/keys".');
  if (/[$%]\w/.test(pattern)) throw refuse('has a variable. Only ~ and $HOME are known.');
  if (/(?:^|\/|!)\.\.?(?:\/|$)|\/\/|^!?\/?$/.test(pattern))
    throw refuse('can match no path, since paths have no ".", ".." or "//" when they are compared.');
  if (/\s[.~/*]/.test(pattern)) throw refuse('looks like two paths. Put commas between them.');
  if (/^!?\^|\\\.|\.\*\$|\$$|\|/.test(pattern))
    throw refuse('looks like a regex. Write it as in .gitignore, such as "*.pem".');
  if (/\[(?![^\]]*\])/.test(pattern)) throw refuse('has a [ that is never closed.');
  return pattern;
}

/** The lines of a .gitignore that say what one pattern means here, where the project's root is not known. */
function linesOf(pattern: string): string[] {
  const negation = pattern.startsWith('!') ? '!' : '';
  // A path does not show whether it is a folder.
  const body = pattern.slice(negation.length).replace(/\/$/, '');
  const forms = HOME.test(body)
    ? [body, body.replace(HOME, '/~')]
    : [/^~(?:\/|$)/.test(body) ? `/${body}` : /^(?:\/|\*\*\/)|^[^/]*$/.test(body) ? body : `**/${body}`];
  return forms.map((form) => negation + form);
}

/** The relative paths that a path may be to the patterns. */
function spellingsOf(path: string): string[] {
  const bare = path.replace(/^(?:[a-z]:)?(?:\.\.(?:\/|$)|\.$|\/)+/i, '');
  if (bare === '') return [];
  // A path that climbs may reach the root.
  const rooted = path.startsWith('../') ? `/${bare}` : path;
  if (HOME.test(rooted)) return [bare, rooted.replace(HOME, '~')];
  return KEPT_AT_HOME.test(bare) || (path.startsWith('../') && bare.startsWith('.')) ? [bare, `~/${bare}`] : [bare];
}

/** Text that every path that the line matches has, in lower case. */
const literalOf = (line: string): string =>
  line
    .toLowerCase()
    .split(/\[[^\]]*\]|[*?/\\~]/)
    .reduce((longest, part) => (part.length > longest.length ? part : longest));

/** A shell's glob for one name. Its wildcards do not match a leading dot. */
function globMatches(glob: string, name: string): boolean {
  if (!GLOB.test(glob)) return glob.toLowerCase() === name.toLowerCase();
  if (name.startsWith('.') && !glob.startsWith('.')) return false;
  const parts = glob.toLowerCase().replace(/\[[^\]]*\]/g, '?');
  // The lengths of the name that the glob so far can match.
  let ends = [0];
  for (const part of parts) {
    const [first] = ends;
    if (first === undefined) return false;
    ends =
      part === '*'
        ? Array.from({ length: name.length - first + 1 }, (_, more) => first + more)
        : ends
            .filter((end) => end < name.length && (part === '?' || part === name[end]?.toLowerCase()))
            .map((end) => end + 1);
  }
  return ends.includes(name.length);
}

/** One path that a line matches, as its segments. */
interface Example {
  readonly rooted: boolean;
  readonly names: readonly string[];
}

const exampleOf = (line: string): Example => ({
  rooted: line.startsWith('/'),
  names: line
    .split('/')
    .map((name) => name.replace(/\*/g, '').replace(/\[[!^]?(.)[^\]]*\]/g, '$1'))
    .filter((name) => name !== ''),
});

/** The paths that a glob would come to if the example were among the files. */
function expansionsOf(glob: readonly string[], { rooted, names }: Example): string[] {
  const paths: string[] = [];
  for (let at = 0; at + names.length <= glob.length && names.length > 0 && (at === 0 || !rooted); at++) {
    const part = glob.slice(at, at + names.length);
    // `build/*` could hold anything, as any folder could.
    if (!part.some((name) => GLOB.test(name)) || (!rooted && part.every((name) => /^\*+$/.test(name)))) continue;
    if (part.every((name, place) => globMatches(name, names[place] ?? '')))
      paths.push(glob.toSpliced(at, names.length, ...names).join('/'));
  }
  return paths;
}

/** Patterns as in .gitignore, in any letter case. `~` is any home folder. */
export class PathPatterns {
  readonly #rules: Ignore;
  readonly #literals: readonly string[];
  readonly #examples: readonly Example[];

  constructor(patterns: readonly string[]) {
    const written = patterns.flatMap(linesOf);
    const closing = written.filter((line) => !line.startsWith('!'));
    this.#rules = ignore().add(written);
    this.#literals = closing.map(literalOf);
    this.#examples = closing.map(exampleOf);
  }

  /** The first of these paths that is closed, or is a glob that can name one that is. */
  firstMatch(paths: readonly string[]): string | undefined {
    // A matcher remembers every path that it was asked about, so each call has its own.
    let matcher: Ignore | undefined;
    const matches = (path: string): boolean => {
      const lower = path.toLowerCase();
      if (!this.#literals.some((literal) => lower.includes(literal)) || !ignore.isPathValid(path)) return false;
      matcher ??= ignore().add(this.#rules);
      // A folder is closed if whatever is in it is.
      return matcher.ignores(path) || (!matcher.test(path).unignored && matcher.ignores(`${path}/\0`));
    };
    const expands = (path: string): boolean =>
      GLOB.test(path) && this.#examples.some((example) => expansionsOf(path.split('/'), example).some(matches));
    return paths.find((path) => spellingsOf(path).some((spelling) => matches(spelling) || expands(spelling)));
  }

  /** Whether a pattern names something below this folder. One that can match anywhere, such as `.env`, does not count. */
  reachesInto(folder: string): boolean {
    if (/^\/(?:home|Users)?$/.test(folder))
      return this.#examples.some(({ rooted, names }) => rooted && (folder === '/' || names[0] === '~'));
    return spellingsOf(folder).some((spelling) => {
      const given = spelling.split('/');
      const isAnything = /^\*+$/.test(given.at(-1) ?? '');
      return this.#examples.some(
        ({ rooted, names }) =>
          (rooted || !isAnything) &&
          names.some(
            (_, length) =>
              length > 0 &&
              (rooted ? given.length === length : given.length >= length) &&
              given.slice(-length).every((name, at) => globMatches(name, names[at] ?? '')),
          ),
      );
    });
  }
}
