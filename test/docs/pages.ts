import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { ROOT } from '../support/cli.js';

export const read = (path) => readFileSync(join(ROOT, path), 'utf8');

export const filesLike = (...patterns) => globSync(patterns, { cwd: ROOT });

/** What stands in backticks in the first column of a page's tables. */
export const firstColumn = (path) =>
  [...read(path).matchAll(/^\|([^|]*)\|/gm)].flatMap(([, cell]) =>
    [...cell.matchAll(/`([^`]+)`/g)].map(([, name]) => name),
  );
