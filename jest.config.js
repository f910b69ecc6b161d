/** Shared with the suites that need something from outside the repository: see scripts/run-suite.js. */
export const base = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': '<rootDir>/scripts/jest-transform.js' },
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  modulePathIgnorePatterns: ['<rootDir>/dist'],
  testTimeout: 60_000,
};

// Most of the time goes on waiting for daemons, so even two cores gain from a few workers.
export default { ...base, maxWorkers: 3, testMatch: ['<rootDir>/test/**/*.test.ts'] };
