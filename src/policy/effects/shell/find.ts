import { PLACEHOLDER, setOf, UNKNOWN, type Word } from './reading.js';

/** What a `find` command does. Each list of files has one glob for each folder that it starts from. */
export interface Search {
  readonly printed: readonly Word[];
  readonly deleted: readonly Word[];
  readonly runs: readonly { readonly words: readonly Word[]; readonly files: readonly Word[] }[];
}

/** A glob for the names that can get past the tests so far, or undefined if every file can. */
type Filter = string | undefined;

interface Group {
  readonly before: Filter;
  readonly negated: boolean;
  /** What each finished branch of an `-o` lets through. */
  readonly branches: Filter[];
}

const RUNS = setOf('-exec -execdir -ok -okdir');
const PRINTS = /^-(?:print[0f]?|ls)$/;
export const TAKES_VALUE =
  /^-(?:i?(?:name|path|wholename|regex|lname)|[acmB](?:time|min)|[acmB]?newer\w*|size|user|group|[ug]id|perm|x?type|inum|samefile|links|used|fstype|context|regextype|m(?:ax|in)depth|printf|fprint[0f]?|fls|files0-from)$/;
const NARROWING_SWITCH = /^-(?:empty|nouser|nogroup|false|executable)$/;
/** Stands for the name of a file that `-empty` found. Nothing is lost with it. */
export const EMPTY_FILE = '${empty}';
const MOST_FOLDERS = 16;

/** Whether a test with this value leaves out more than a stray file. */
function narrows(test: string, value: string): boolean {
  if (/^-i?(?:name|path|wholename)$/.test(test))
    return /[^*?./~]/.test(value.replace(/\[[!^][^\]]{0,16}\]|\$HOME/g, ''));
  if (/^-i?regex$/.test(test)) return /\w/.test(value);
  if (/^-x?type$/.test(test)) return !/[fd]/.test(value);
  if (/^-(?:[acmB](?:time|min)|size|links)$/.test(test)) return !/^\+[01]?c?$|^\+0|^-\d{4}|^-\d+G/.test(value);
  if (/^-(?:user|group|[ug]id)$/.test(test)) return !/^(?:root|0)$|\$/.test(value);
  return /^-(?:i?lname|[acmB]?newer\w*|inum|samefile|perm)$/.test(test);
}

function narrowed(filter: Filter, test: string, value: string): Filter {
  if (test === '-empty') return EMPTY_FILE;
  if (!NARROWING_SWITCH.test(test) && !narrows(test, value)) return filter;
  return /^-i?(?:name|path|wholename)$/.test(test) ? value.replace(/^[*.]?\//, '') : (filter ?? PLACEHOLDER);
}

/** One glob for several, in the shell's own notation. */
function either(branches: readonly Filter[]): Filter {
  if (branches.includes(undefined)) return undefined;
  const names = [...new Set(branches)];
  return names.length === 1 ? names[0] : names.length > MOST_FOLDERS ? PLACEHOLDER : `{${names.join(',')}}`;
}

/**
 * Follows the expression from left to right. A test narrows only the actions that come after it in its own branch, and
 * a negated one narrows nothing. All of a folder is `folder/*`, and a part of it is a glob with `**` in it.
 */
export function readFind(args: readonly Word[]): Search {
  const { folders, start } = startingPoints(args);
  const files = (filter: Filter): Word[] =>
    folders.map((folder) => ({ ...UNKNOWN, text: filter === undefined ? `${folder}/*` : `${folder}/**/${filter}` }));
  const [printed, deleted]: [Filter[], Filter[]] = [[], []];
  const runs: Search['runs'][number][] = [];
  const outer: Group[] = [];
  let group: Group = { before: undefined, negated: false, branches: [] };
  let filter: Filter;
  let negated = false;

  for (let at = start; at < args.length; at++) {
    const text = args[at]?.text ?? '';
    if (text === '!' || text === '-not') {
      negated = !negated;
      continue;
    }
    if (text === '(') {
      outer.push(group);
      group = { before: filter, negated, branches: [] };
    } else if (text === ')') {
      filter = group.negated ? group.before : either([...group.branches.slice(-MOST_FOLDERS * 4), filter]);
      if (group.branches.length > MOST_FOLDERS * 4) filter = group.before;
      group = outer.pop() ?? group;
    } else if (text === '-o' || text === '-or' || text === ',') {
      group.branches.push(filter);
      filter = group.before;
    } else if (text === '-delete') deleted.push(filter);
    else if (RUNS.has(text)) {
      const end = commandEnd(args, at);
      runs.push({ words: args.slice(at + 1, end), files: files(filter) });
      at = end;
    } else {
      if (PRINTS.test(text)) printed.push(filter);
      const value = TAKES_VALUE.test(text) ? args[++at]?.text : undefined;
      if (text === '-fprintf') at++;
      if (!negated) filter = narrowed(filter, text, value ?? '');
    }
    negated = false;
  }
  return {
    printed: files(either(printed.length > 0 ? printed : [...group.branches, filter])),
    deleted: deleted.length > 0 ? files(either(deleted)) : [],
    runs,
  };
}

function startingPoints(args: readonly Word[]): { folders: string[]; start: number } {
  const folders = new Set<string>();
  let start = 0;
  for (let word; (word = args[start]) && !/^(?:-[a-z]{2}|[(!]$)/.test(word.text); start++) {
    if (word.text === '-D') start++;
    else if (!word.text.startsWith('-')) for (const text of word.likely ?? [word.text]) folders.add(text);
  }
  // Of too many, the shortest are the widest.
  if (folders.size > MOST_FOLDERS) return { folders: [...folders].sort(byLength).slice(0, MOST_FOLDERS), start };
  return { folders: folders.size > 0 ? [...folders] : ['.'], start };
}

const byLength = (a: string, b: string): number => a.length - b.length;

function commandEnd(args: readonly Word[], start: number): number {
  let end = start + 1;
  for (let word; (word = args[end]); end++)
    if (word.text === ';' || (word.text === '+' && args[end - 1]?.text === '{}')) break;
  return end;
}
