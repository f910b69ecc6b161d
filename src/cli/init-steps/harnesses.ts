import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { parse as parseYaml } from 'yaml';
import { messageOf, UserError } from '../../util/errors.js';
import { isObject } from '../../policy/call.js';
import { readIfPresent } from './files.js';

export const HARNESSES = [
  { harness: 'trueforge', package: '@truefoundry/trueforge-core', use: 'runTurn or intuticApprovalResponder' },
  { harness: 'mastra', package: '@mastra/core', use: 'governAgent or intuticHooks' },
] as const;

const FIELDS = ['dependencies', 'devDependencies', 'peerDependencies'];

export interface Found {
  readonly harness: string;
  readonly package: string;
  readonly version: string;
  readonly file: string;
  readonly field: string;
}

export const adapterAdvice = ({ harness, package: name, use }: (typeof HARNESSES)[number]): string =>
  `To gate the tool calls of ${name}, use ${use} from trueforge-bridge/${harness}.`;

export const MASTRA_LINES = [
  "import { Gate, install } from 'trueforge-bridge/gate';",
  "import { governAgent } from 'trueforge-bridge/mastra';",
  '',
  'install(new Gate());',
  'export const governed = governAgent(agent);',
  '',
  '// For "mastra build", give new Mastra() the option bundler: { externals: false }.',
];

/** An empty object if there is no such file. */
function readObject(path: string, parse: (text: string) => unknown): Record<string, unknown> {
  const text = readIfPresent(path);
  try {
    const value = text === undefined ? {} : (parse(text) ?? {});
    if (isObject(value)) return value;
    throw new Error('it must hold an object');
  } catch (error) {
    throw new UserError(`${path} does not parse: ${messageOf(error).split('\n', 1).join('')}. Mend it and try again.`);
  }
}

/** npm and Bun list patterns, Yarn may nest the list, and pnpm has a file of its own. */
function workspaceManifests(root: string): string[] {
  const { workspaces } = readObject(join(root, 'package.json'), JSON.parse);
  const { packages } = readObject(join(root, 'pnpm-workspace.yaml'), parseYaml);
  const patterns = [isObject(workspaces) ? workspaces.packages : workspaces, packages]
    .flat()
    .filter((pattern) => typeof pattern === 'string')
    .map((pattern) => `${pattern.replaceAll('\\', '/').replace(/\/+$/, '')}/package.json`);
  return globSync(patterns, { cwd: root, ignore: ['**/node_modules/**'], expandDirectories: false }).sort();
}

/** Each place where the project or one of its workspaces depends on a harness. */
export function findHarnesses(root: string): Found[] {
  return [...new Set(['package.json', ...workspaceManifests(root)])].flatMap((file) => {
    const manifest = readObject(join(root, file), JSON.parse);
    return FIELDS.flatMap((field) =>
      Object.entries(isObject(manifest[field]) ? manifest[field] : {}).flatMap(([name, range]) => {
        const version = String(range);
        return HARNESSES.filter((known) => name === known.package || version.startsWith(`npm:${known.package}@`)).map(
          (known) => ({ harness: known.harness, package: known.package, version, file, field }),
        );
      }),
    );
  });
}
