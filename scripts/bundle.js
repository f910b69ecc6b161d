// Bundles the command with its libraries, since finding and reading their files one by one is most of its start-up.
// An install then needs only the libraries that are `external` here, and the list of prices.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { posix, relative, sep } from 'node:path';
import { build } from 'esbuild';
import { licencesOf } from './licences.js';
import './bundle-library.js';

/** As deep in dist as the command is, so that one relative path serves both. */
const CHUNKS = 'dist/src/chunks';

/** Modules that start as a thread or a process, by their chunks' names. Each is also among the manifest's `files`. */
const STARTED_APART = {
  'analysis-worker': 'src/service/analysis/worker.ts',
  'filter-worker': 'src/adapters/models/filters/worker.ts',
  'scan-process': 'src/service/integrity/scan-process.ts',
  'mcp-server': 'fixtures/mcp-server.ts',
};

/**
 * A module finds rule files, workers and the console from its own place, which stays the one that tsc gives it. And zod
 * is imported in the one way that lets its unused parts, such as its translations, be dropped.
 */
const adaptSources = {
  name: 'adapt-sources',
  setup({ onLoad }) {
    onLoad({ filter: /\.ts$/ }, ({ path }) => {
      const place = JSON.stringify(`../../${relative('.', path).split(sep).join('/').replace(/\.ts$/, '.js')}`);
      const contents = readFileSync(path, 'utf8')
        .replaceAll('import.meta.url', `new URL(${place}, import.meta.url).href`)
        .replace("import { z } from 'zod'", "import * as z from 'zod'");
      return { contents, loader: 'ts' };
    });
  },
};

const programApart = {
  name: 'program-apart',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\/program\.js$/ }, () => ({ path: '../chunks/program.js', external: true })),
};

/** The CEL library builds its standard functions as it loads, and few rule sets have a condition. */
const lazyCel = {
  name: 'lazy-cel',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^@marcbachmann\/cel-js$/, namespace: 'file' }, ({ path }) => ({ path, namespace: 'lazy' }));
    onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      contents: `export function Environment(options) { return new (require('${path}').Environment)(options); }`,
      resolveDir: '.',
    }));
  },
};

const common = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.20',
  // These find their native code or WebAssembly beside their own files.
  external: ['libsql', 'libpg-query', 'pg'],
  mainFields: ['module', 'main'],
  // Under Node's conditions RxJS resolves to CommonJS, from which nothing unused can be dropped.
  alias: { rxjs: './node_modules/rxjs/dist/esm/index.js' },
  plugins: [adaptSources, lazyCel],
  // Names stay, and lines stay short, so that a stack trace can be read.
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: 'none',
  metafile: true,
  logLevel: 'warning',
};

// Each has its own copy of a class, so only plain values may pass between them.
const BUNDLES = [
  // The entry point, which is all that a connected hook loads.
  { entryPoints: ['src/cli/main.ts'], outfile: 'dist/src/cli/main.js', plugins: [adaptSources, programApart] },
  // The other commands, in chunks, so that each loads only what it needs.
  {
    entryPoints: { program: 'src/cli/program.ts', ...STARTED_APART },
    outdir: CHUNKS,
    splitting: true,
    // Libraries written as CommonJS need `require` for Node's own modules.
    banner: { js: "const require = globalThis.process.getBuiltinModule('module').createRequire(import.meta.url);" },
  },
  // Those that start from a code cache, each as the one function that `loadBundle` calls.
  {
    entryPoints: { services: 'src/cli/services.ts', 'local-hook': 'src/cli/hook-steps/local.ts' },
    outdir: CHUNKS,
    outExtension: { '.js': '.cjs' },
    format: 'cjs',
    define: { 'import.meta.url': 'bundleUrl' },
    supported: { 'dynamic-import': false },
    banner: { js: "(function (module, require, bundleUrl) {'use strict';" },
    footer: { js: '})' },
  },
];

const built = await Promise.all(BUNDLES.map(async (options) => (await build({ ...common, ...options })).metafile));

for (const [name, source] of Object.entries(STARTED_APART)) {
  const place = `dist/${source.replace(/\.ts$/, '.js')}`;
  writeFileSync(place, `export * from '${posix.relative(posix.dirname(place), CHUNKS)}/${name}.js';\n`);
}

// Also the code cache of the last build, which V8 would take for any bundle of the same length.
const current = new Set(built.flatMap(({ outputs }) => Object.keys(outputs)));
for (const name of readdirSync(CHUNKS)) if (!current.has(`${CHUNKS}/${name}`)) rmSync(`${CHUNKS}/${name}`);
writeFileSync(`${CHUNKS}/LICENSES.txt`, licencesOf(built.flatMap(({ inputs }) => Object.keys(inputs))));
chmodSync('dist/src/cli/main.js', 0o755);
