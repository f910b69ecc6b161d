// Bundles the web console, with its libraries, into the files that the daemon serves.
import { writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { licencesOf } from './licences.js';

const { metafile } = await build({
  entryPoints: [
    { in: 'src/console/main.tsx', out: 'console' },
    { in: 'src/console/styles/index.css', out: 'console' },
    'src/console/index.html',
    'src/console/icon.svg',
  ],
  loader: { '.html': 'copy', '.svg': 'copy' },
  outdir: 'dist/src/console',
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2023',
  metafile: true,
  logLevel: 'warning',
});

writeFileSync('dist/src/console/LICENSES.txt', licencesOf(Object.keys(metafile.inputs)));
