import { describe, expect, it } from '@jest/globals';
import { history } from '../../../bench/support/large-journal.js';
import { queryPostgres } from '../../../fixtures/postgres.js';
import { usePostgres } from '../../support/postgres.js';
import { stores } from '../store/support.js';
import { archiveCases } from './archive-cases.js';
import { eraseCases } from './erase-cases.js';
import { archiveBefore, eraseBy } from './support.js';

const postgres = usePostgres();
const kind = stores(() => postgres.newDatabase(), queryPostgres);

describe('erase', () => eraseCases(kind));
describe('archive', () => archiveCases(kind));

it("leaves no erased text in the table's pages, and gives back the space of archived entries", async () => {
  const url = await kind.storeWith([...history({ entries: 5000 })]);
  const store = await kind.open(url);
  const ask = async (what) => Number((await queryPostgres(url, `select ${what} as answer`))[0].answer);
  const inFile = () =>
    queryPostgres(url, 'checkpoint').then(() =>
      ask(`position('deploy/api-'::bytea in pg_read_binary_file(pg_relation_filepath('entries')))`),
    );
  const size = await ask(`pg_total_relation_size('entries')`);
  expect(await inFile()).toBeGreaterThan(0);
  await eraseBy(store, 'text', 'deploy/api-');
  expect(await inFile()).toBe(0);
  await archiveBefore(store, Date.now() - 86_400_000);
  expect(await ask(`pg_total_relation_size('entries')`)).toBeLessThan(size / 4);
});
