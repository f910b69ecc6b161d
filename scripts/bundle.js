// Bundles the command with its libraries, since finding and reading their files one by one is most of its start-up.
// Workers and child processes run from the files that tsc writes.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, relative, resolve, sep } from 'node:path';
import { build } from 'esbuild';
import './bundle-library.js';
import { licencesOf } from './licences.js';

/** As deep in dist as the command is, so that one relative path serves both. */
const CHUNKS = 'dist/src/chunks';

/**
 * Each is built alone, so that it is not cut into the many chunks that the others share. So each has its own copy of a
 * class, and only plain values may pass between them.
 */
const ROOTS = {
  'src/cli/main.ts': 'cli/main',
  'src/cli/program.ts': 'chunks/program',
  'src/cli/hook-steps/local.ts': 'chunks/local-hook',
};

/** These find their native code or WebAssembly beside their own files. */
const NOT_BUNDLED = ['libsql', 'libpg-query', 'pg'];

const fromProject = (path) => relative('.', path).split(sep).join('/');

const separateRoots = {
  name: 'separate-roots',
  setup({ onResolve }) {
    const names = Object.keys(ROOTS).map((root) => basename(root, '.ts'));
    onResolve({ filter: new RegExp(`^\\..*/(${names.join('|')})\\.js$`) }, ({ path, resolveDir, kind }) => {
      const out = ROOTS[fromProject(resolve(resolveDir, path)).replace(/\.js$/, '.ts')];
      return out && kind === 'dynamic-import' ? { path: `../${out}.js`, external: true } : undefined;
    });
  },
};

/**
 * A module finds rule files, workers and the console from its own place, which stays the one that tsc gives it. And zod
 * is imported in the one way that lets its unused parts, such as fifty languages, be dropped.
 */
const adaptSources = {
  name: 'adapt-sources',
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const place = JSON.stringify(`../../${fromProject(path).replace(/\.ts$/, '.js')}`);
      const contents = readFileSync(path, 'utf8')
        .replaceAll('import.meta.url', `new URL(${place}, import.meta.url).href`)
        .replace("import { z } from 'zod'", "import * as z from 'zod'");
      return { contents, loader: 'ts' };
    });
  },
};

const bundle = ([root, out]) =>
  build({
    entryPoints: [{ in: root, out }],
    outdir: 'dist/src',
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.20',
    external: NOT_BUNDLED,
    mainFields: ['module', 'main'],
    // Libraries written as CommonJS need `require` for Node's own modules.
    banner: { js: "const require = globalThis.process.getBuiltinModule('module').createRequire(import.meta.url);" },
    plugins: [separateRoots, adaptSources],
    // Under Node's conditions RxJS resolves to CommonJS, from which nothing unused can be dropped.
    alias: { rxjs: './node_modules/rxjs/dist/esm/index.js' },
    // Names stay, and lines stay short, so that a stack trace can be read.
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: 'none',
    metafile: true,
    logLevel: 'warning',
  });

const built = (await Promise.all(Object.entries(ROOTS).map(bundle))).map(({ metafile }) => metafile);

const current = new Set(built.flatMap(({ outputs }) => Object.keys(outputs)));
for (const name of readdirSync(CHUNKS)) if (!current.has(`${CHUNKS}/${name}`)) rmSync(`${CHUNKS}/${name}`);
writeFileSync(`${CHUNKS}/LICENSES.txt`, licencesOf(built.flatMap(({ inputs }) => Object.keys(inputs))));
chmodSync('dist/src/cli/main.js', 0o755);
