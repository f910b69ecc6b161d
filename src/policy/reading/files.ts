import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../util/errors.js';

const MAX_FILE_BYTES = 8 * 1024 * 1024;
const MARKDOWN = /\.md$/i;
const NEARLY_MARKDOWN = /\.(?:markdown|mdx|txt|ya?ml)$/i;

export interface Listed {
  readonly path: string;
  /** The path in the folder, without `.md`. */
  readonly name: string;
  /** Changes whenever the file does, or the link to it is swapped. */
  readonly stamp: string;
  /** Why this file, or this whole folder, cannot be read. */
  readonly fault?: string;
  /** Set on a file that is not read, though its author may well think that it is. */
  readonly misplaced?: boolean;
  /** Present if it was given as text, and is in no folder. */
  readonly text?: string;
}

/** Rule files that are given as text, by name. */
export type RuleTexts = Readonly<Record<string, string>>;

export const listTexts = (texts: RuleTexts): Listed[] =>
  Object.entries(texts).map(([path, text]) => ({
    path,
    name: path.replace(MARKDOWN, ''),
    stamp: '',
    // A template literal often starts with a line break.
    ...(typeof text === 'string' ? { text: text.trimStart() } : { fault: 'it is not text' }),
  }));

/** The Markdown files in a folder and one level down, by name. Dot-files are skipped: editors and ConfigMaps keep copies there. */
export function listSopFiles(folder: string, prefix = ''): Listed[] {
  try {
    return readdirSync(folder)
      .filter((name) => !name.startsWith('.'))
      .sort()
      .flatMap((name) => listEntry(join(folder, name), prefix + name));
  } catch (error) {
    return prefix.split('/').length > 2 ? [] : [unreadable(folder, prefix, error)];
  }
}

function listEntry(path: string, relative: string): Listed[] {
  const name = relative.replace(MARKDOWN, '');
  const depth = relative.split('/').length - 1;
  const misplaced = depth > 1 || !MARKDOWN.test(relative);
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) return depth > 1 ? [] : listSopFiles(path, `${relative}/`);
    if (!MARKDOWN.test(relative) && !NEARLY_MARKDOWN.test(relative)) return [];
    if (!stats.isFile()) throw new Error('it is not a regular file');
    if (stats.size > MAX_FILE_BYTES) throw new Error('it is larger than 8 MiB; split it');
    return [{ path, name, misplaced, stamp: [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join() }];
  } catch (error) {
    // A dangling link with no extension may have been a folder of rules.
    return !misplaced || !/[./]/.test(relative) ? [unreadable(path, name, error)] : [];
  }
}

const unreadable = (path: string, name: string, error: unknown): Listed => ({
  path,
  name,
  stamp: messageOf(error),
  fault: messageOf(error),
});

export const stampOf = (files: readonly Listed[]): string =>
  files.map(({ path, stamp }) => `${path} ${stamp}`).join('\n');

export function readText({ path, fault, text: given }: Listed): string {
  if (fault !== undefined) throw new Error(fault);
  const text = given ?? new TextDecoder().decode(readFileSync(path));
  if (text.includes('\0')) throw new Error('it is not UTF-8 text; save it as UTF-8');
  return text;
}
