import { base } from './jest.config.js';

/** Tests that need other programs: Chromium, promtool, PostgreSQL and Helm. A missing one fails them. */
export default { ...base, maxWorkers: 1, testMatch: ['<rootDir>/test/**/*.services.ts'] };
