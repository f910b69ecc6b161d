// Bundles the web console, with its libraries, into the files that the daemon serves.
import { build } from 'esbuild';

await build({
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
  banner: { js: '/*! Bundles Preact, uPlot and eventsource-parser (MIT), RxJS (Apache-2.0) and tslib (0BSD). */' },
  logLevel: 'warning',
});
