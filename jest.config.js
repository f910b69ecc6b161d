/** Shared with the suites that need something from outside the repository: see scripts/run-suite.js. */
export const base = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': '<rootDir>/scripts/jest-transform.js' },
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  modulePathIgnorePatterns: ['<rootDir>/dist'],
  testTimeout: 60_000,
};

/** These start many services each, or wait out crashes and time limits. `npm run test:slow` runs them. */
export const SLOW = [
  '{agents,contract,daemon,findings,gateway,integrity,live,report,sign-in,telemetry,webhook}/**/*',
  'models/{passthrough,real-clients,secrets}/**/*',
  'models/{callers,hidden-turns,repeated-holds,spend,streams}',
  'journal/{retention/*,store/sqlite}',
  'sdk/{connected,docs,mastra/*,process}',
  'mcp/{clients,servers}',
  '{api/stream,cli/policy,cli/policy-daemon,doctor/gateway,limits/service}',
].map((tests) => `**/test/${tests}.test.ts`);

// Most of the time goes on waiting for daemons, so even two cores gain from a few workers.
export default {
  ...base,
  maxWorkers: 3,
  testMatch: ['<rootDir>/test/**/*.test.ts', ...SLOW.map((tests) => `!${tests}`)],
};
