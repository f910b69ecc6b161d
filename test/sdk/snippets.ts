import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/cli.js';
import { node } from './support.js';

/** The fenced blocks of a page under docs/. */
export const snippets = (page) =>
  [...readFileSync(join(ROOT, 'docs', page), 'utf8').matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(
    ([, language, code]) => ({ language, code }),
  );

/** Compiles a user's project in place, strictly, and gives the first line of each error. */
export async function compile(folder, moduleResolution, more = {}) {
  const compilerOptions = {
    strict: true,
    target: 'ES2022',
    lib: ['ES2023'],
    moduleResolution,
    module: moduleResolution === 'NodeNext' ? 'NodeNext' : 'ESNext',
    types: ['node'],
    typeRoots: [join(ROOT, 'node_modules/@types')],
    skipLibCheck: true,
    rootDir: '.',
    ...more,
  };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, include: ['*.ts'] }));
  const { code, stdout, stderr } = await node(folder, [join(ROOT, 'node_modules/typescript/bin/tsc')]);
  if (code !== 0 && stdout === '') throw new Error(`The compiler failed: ${stderr}`);
  return stdout.split('\n').filter((line) => /^\S/.test(line));
}
