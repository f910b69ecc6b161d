// The library's bundle has the files themselves in place of this module: see scripts/bundle-library.js.
import { fileURLToPath } from 'node:url';
import { type Listed, listSopFiles } from './reading/files.js';

/** The rule files in a folder that ships with the package. */
export const bundledFiles = (name: string): Listed[] =>
  listSopFiles(fileURLToPath(new URL(`./${name}/`, import.meta.url))).filter(({ misplaced }) => !misplaced);
