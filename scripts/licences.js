import { readFileSync } from 'node:fs';
import { globSync } from 'tinyglobby';

/** The licences of the libraries that these bundled files come from. They ask to go wherever their code does. */
export function licencesOf(files) {
  const versionOf = (folder) => JSON.parse(readFileSync(`${folder}/package.json`, 'utf8')).version;
  const libraries = new Set(files.flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  return [...libraries]
    .flatMap((cwd) =>
      globSync('LICEN[CS]E*', { cwd, absolute: true, caseSensitiveMatch: false }).map(
        (file) => `${cwd.split('node_modules/').at(-1)} ${versionOf(cwd)}\n\n${readFileSync(file, 'utf8')}`,
      ),
    )
    .join('\n\n');
}
