import { readFileSync, realpathSync, statSync } from 'node:fs';
import { resolve, sep } from 'node:path';

/** What `read_referenced_file` returns in place of a length. The numbers are Intutic's. */
export const READ_ERRORS = { badArguments: -1, refused: -2, notFound: -3, tooLarge: -4, noRoom: -5, tooMany: -6 };

const MAX_FILE_BYTES = 256 * 1024;
const MANIFEST = /\.(?:ya?ml|json|tf|tfvars|hcl|toml)$/i;
const BETWEEN_WORDS = /[\s"'`=,;|&<>()]+/;

/** Every string within a value, and every word of each. */
export function wordsIn(value: unknown, words = new Set<string>()): Set<string> {
  if (typeof value === 'string') for (const word of [value, ...value.split(BETWEEN_WORDS)]) words.add(word);
  else if (typeof value === 'object' && value !== null) for (const each of Object.values(value)) wordsIn(each, words);
  return words;
}

const isWithin = (folder: string, path: string): boolean =>
  path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

/** A manifest's bytes, or an error's number. Only a file that the calls name, within `root`, is ever read. */
export function readReferenced(root: string, named: ReadonlySet<string>, path: string): Uint8Array | number {
  const wanted = resolve(root, path);
  if (!named.has(path) || !MANIFEST.test(path) || path.split(/[\\/]/).includes('..') || !isWithin(root, wanted)) {
    return READ_ERRORS.refused;
  }
  try {
    const real = realpathSync(wanted);
    if (!isWithin(realpathSync(root), real) || !MANIFEST.test(real)) return READ_ERRORS.refused;
    const stats = statSync(real);
    if (!stats.isFile()) return READ_ERRORS.refused;
    return stats.size > MAX_FILE_BYTES ? READ_ERRORS.tooLarge : readFileSync(real);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOENT' ? READ_ERRORS.notFound : READ_ERRORS.refused;
  }
}
