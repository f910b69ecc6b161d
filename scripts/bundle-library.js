// Bundles the library, which then loads quickly, and needs no other file or package. So a host can bundle it in turn.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';
import { build } from 'esbuild';
import { globSync } from 'tinyglobby';
import { licencesOf } from './licences.js';

const OUT = 'dist/library';

function ruleFiles() {
  const folders = {};
  for (const file of globSync(['baseline/*.md', 'packs/*/*.md'], { cwd: 'src/policy' }).sort()) {
    const name = file.slice(dirname(file).length + 1, -'.md'.length);
    const text = readFileSync(`src/policy/${file}`, 'utf8');
    (folders[dirname(file)] ??= []).push({ path: `trueforge-bridge/${file}`, name, stamp: '', text });
  }
  return `const folders = ${JSON.stringify(folders)};
    export const bundledFiles = (name) => folders[name] ?? [];`;
}

function postgresFiles() {
  const binary = readFileSync(createRequire(import.meta.url).resolve('libpg-query/wasm/libpg-query.wasm'));
  const packed = brotliCompressSync(binary, { params: { [constants.BROTLI_PARAM_QUALITY]: 6 } });
  return `import { brotliDecompressSync } from 'node:zlib';
    export const postgresFiles = () => ({
      load: require('libpg-query/wasm/libpg-query.js'),
      binary: brotliDecompressSync(Buffer.from('${packed.toString('base64')}', 'base64')),
    });`;
}

/** Puts the files themselves in place of the two modules that read them. */
const embedFiles = {
  name: 'embed-files',
  setup({ onLoad }) {
    onLoad({ filter: /bundled-files\.ts$/ }, () => ({ contents: ruleFiles() }));
    onLoad({ filter: /postgres-files\.ts$/ }, () => ({ contents: postgresFiles(), resolveDir: '.' }));
  },
};

rmSync(OUT, { recursive: true, force: true });
// The entry points share their chunks, so that there is one installed gate, and one class of each error.
const { metafile } = await build({
  entryPoints: ['gate', 'mastra', 'trueforge'].map((name) => `src/sdk/${name}.ts`),
  outdir: OUT,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.20',
  mainFields: ['module', 'main'],
  alias: { rxjs: './node_modules/rxjs/dist/esm/index.js' },
  // Libraries written as CommonJS need Node's own modules. This way also works in a host's CommonJS bundle.
  banner: { js: 'const require = globalThis.process.getBuiltinModule;' },
  // The parser's script looks for its WebAssembly by these, and is handed it instead.
  define: { __dirname: '""', __filename: '""' },
  plugins: [embedFiles],
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: 'none',
  metafile: true,
  logLevel: 'warning',
});
writeFileSync(`${OUT}/LICENSES.txt`, licencesOf(Object.keys(metafile.inputs)));
