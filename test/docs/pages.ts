import { readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { globSync } from 'tinyglobby';
import { LOOPBACK_ENV, ROOT, scratch } from '../support/cli.js';

export const read = (path) => readFileSync(join(ROOT, path), 'utf8');

export const filesLike = (...patterns) => globSync(patterns, { cwd: ROOT });

/** What stands in backticks in the first column of a page's tables. */
export const firstColumn = (path) =>
  [...read(path).matchAll(/^\|([^|]*)\|/gm)].flatMap(([, cell]) =>
    [...cell.matchAll(/`([^`]+)`/g)].map(([, name]) => name),
  );

/** A page's `sh` blocks, each with the `text` block that follows it. */
export const shellSteps = (path) =>
  [...read(path).matchAll(/```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?/gs)].map(([, script, shown]) => ({
    script,
    shown,
  }));

/** On a page, … stands for what is left out. By default that is one word, which differs from run to run. */
export const asShown = (text, leftOut = '\\S+') =>
  new RegExp(`^${text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replaceAll('…', leftOut)}$`);

/** Options for a shell in an empty folder, with the command on its path. */
export function newcomerShell(variables = {}) {
  const [bin, cwd] = [scratch(), scratch()];
  symlinkSync(join(ROOT, 'dist/src/cli/main.js'), join(bin, 'trueforge-bridge'));
  const PATH = [bin, dirname(process.execPath), process.env.PATH].join(':');
  return { cwd, env: { ...LOOPBACK_ENV, PATH, HOME: cwd, ...variables } };
}
