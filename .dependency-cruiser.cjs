const ENTRY_POINTS = '^src/(cli|sdk)/';

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

/** Imports point one way: src/cli and src/sdk → streams → operators → the rest of src. */
module.exports = {
  forbidden: [
    forbid('no-cycles', {}, { circular: true }),
    forbid(
      'core-imports-nothing-above',
      { path: '^src/', pathNot: ENTRY_POINTS },
      { path: ['^(streams|operators)/', ENTRY_POINTS] },
    ),
    forbid('operators-import-only-core', { path: '^operators/' }, { path: ['^streams/', ENTRY_POINTS] }),
    forbid('streams-import-no-entry-point', { path: '^streams/' }, { path: ENTRY_POINTS }),
    forbid(
      'only-demo-uses-fixtures',
      { path: '^(src|streams|operators)/', pathNot: '^src/cli/demo' },
      { path: '^fixtures/' },
    ),
    forbid(
      'sdk-loads-no-server-store-or-cli',
      { path: '^src/sdk/' },
      { path: '^src/(cli|server|journal/store)/', reachable: true },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
