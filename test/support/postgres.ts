import { afterAll, beforeAll } from '@jest/globals';
import { startPostgres } from '../../fixtures/postgres.js';

/** A PostgreSQL server for this test file. Its members, such as `newDatabase()`, are there once the tests begin. */
export function usePostgres(options) {
  const postgres = {};
  beforeAll(async () => void Object.assign(postgres, await startPostgres(options)));
  afterAll(() => postgres.remove?.());
  return postgres;
}
