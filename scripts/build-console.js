// Bundles the web console, with its libraries, into the files that the daemon serves.
import { readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { globSync } from 'tinyglobby';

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

// The libraries' licences ask to go wherever their code does.
const libraries = new Set(Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/[^/]+/.exec(path) ?? []));
const notices = [...libraries].flatMap((cwd) =>
  globSync('LICENSE*', { cwd, absolute: true }).map(
    (file) => `${cwd.split('/').at(-1)}\n\n${readFileSync(file, 'utf8')}`,
  ),
);
writeFileSync('dist/src/console/LICENSES.txt', notices.join('\n\n'));
