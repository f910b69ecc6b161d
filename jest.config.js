/** Shared with the suites that need something from outside the repository: see scripts/run-suite.js. */
export const base = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': ['ts-jest', { useESM: true, diagnostics: false }] },
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  modulePathIgnorePatterns: ['<rootDir>/dist'],
  testTimeout: 60_000,
};

export default { ...base, testMatch: ['<rootDir>/test/**/*.test.ts'] };
