import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, UserError } from '../../util/errors.js';

/** A file's text, or undefined if there is no such file. */
export function readIfPresent(path: string): string | undefined {
  if (!existsSync(path)) return undefined;
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw new UserError(`Cannot read ${path} as UTF-8 text: ${messageOf(error)}. Save it as UTF-8, or remove it.`);
  }
}

/** `readIfPresent` drops this mark, which some editors write and some agents cannot read. */
export const hasByteOrderMark = (path: string): boolean =>
  existsSync(path) && readFileSync(path, 'utf8').startsWith('\uFEFF');

/** Replaces a file in one step, keeping its permissions and any link to it. */
export function writeAtomically(path: string, text: string): void {
  const existing = statSync(path, { throwIfNoEntry: false });
  const target = existing ? realpathSync(path) : path;
  const temporary = `${target}.intutic-tmp`;
  try {
    mkdirSync(dirname(target), { recursive: true });
    rmSync(temporary, { force: true });
    writeFileSync(temporary, text, { flag: 'wx', mode: existing?.mode, flush: true });
    renameSync(temporary, target);
  } catch (error) {
    throw new UserError(`Cannot write ${path}: ${messageOf(error)}. Run this in a folder that you may write to.`);
  }
}

/** The text with lines added at its end, in its own style of line break. */
export function withLines(text: string, lines: readonly string[]): string {
  if (lines.length === 0) return text;
  const lineBreak = text.includes('\r\n') ? '\r\n' : '\n';
  return [...(text === '' ? [] : [text.replace(/\r?\n$/, '')]), ...lines, ''].join(lineBreak);
}
