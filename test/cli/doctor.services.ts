import { expect, it } from '@jest/globals';
import { openJournal } from '../../src/journal/store/open.js';
import { doctor } from '../support/doctor.js';
import { usePostgres } from '../support/postgres.js';
import { simulate } from '../support/world.js';

const postgres = usePostgres();

it('checks a PostgreSQL store, and makes no journal in it', async () => {
  const { url } = await simulate('new-turn');
  const BRIDGE_STORE = await postgres.newDatabase();
  const storeCheck = async (BRIDGE_TOKEN = 'made-up-token-for-this-test') =>
    (await doctor(url, [], { env: { BRIDGE_STORE, BRIDGE_TOKEN } })).checks.store;

  expect(await storeCheck('')).toMatchObject({ status: 'failed', detail: expect.stringContaining('BRIDGE_TOKEN') });
  expect(await storeCheck()).toMatchObject({ status: 'ok', detail: expect.stringContaining('no journal yet') });
  await expect(openJournal(BRIDGE_STORE, { create: false })).rejects.toThrow('no journal');
  await (await openJournal(BRIDGE_STORE, { create: true })).close();
  expect(await storeCheck()).toMatchObject({ status: 'ok', detail: expect.stringContaining('opens') });
});
