/** Low to high. A folder may import those in earlier rows, and none in its own row or a later one. */
const LAYERS = [
  ['src/util'],
  ['src/scanning'],
  ['src/policy'],
  ['src/journal'],
  ['src/core'],
  ['src/insights'],
  ['src/integrations'],
  ['src/adapters'],
  ['src/tools'],
  ['operators'],
  ['streams'],
  ['src/service'],
  ['src/cli', 'src/sdk', 'src/console'],
];

/** Files, sockets, other programs and databases. */
const IO = [
  '^(node:)?(fs|http|https|http2|net|tls|dgram|dns|child_process)(/|$)',
  '(^|node_modules/)(got|undici|eventsource|fastify|kysely|libsql|pg)(/|$)',
  '^src/(journal/store|util/http/client)',
];

const PRODUCT = '^(src|streams|operators)/';

const inside = (folders) => `^(${folders.join('|')})/`;

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

const layerRules = LAYERS.flatMap((row, index) =>
  row.map((folder) =>
    forbid(
      'imports-point-down',
      { path: inside([folder]) },
      { path: PRODUCT, pathNot: inside([folder, ...LAYERS.slice(0, index).flat()]) },
    ),
  ),
);

module.exports = {
  forbidden: [
    ...layerRules,
    forbid('every-folder-has-a-layer', { path: PRODUCT, pathNot: inside(LAYERS.flat()) }, {}),
    forbid('no-cycles', {}, { circular: true }),
    forbid(
      'adapters-are-apart',
      { path: '^src/adapters/([^/]+)/' },
      { path: '^src/adapters/', pathNot: '^src/adapters/$1/' },
    ),
    forbid('core-and-operators-do-no-io', { path: inside(['src/core', 'operators']) }, { path: IO }),
    forbid('only-demo-uses-fixtures', { path: PRODUCT, pathNot: '^src/cli/demo' }, { path: '^fixtures/' }),
    forbid(
      'sdk-loads-no-service-store-or-cli',
      { path: '^src/sdk/' },
      { path: inside(['src/cli', 'src/service', 'src/journal/store']), reachable: true },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
