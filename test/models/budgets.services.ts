import { it } from '@jest/globals';
import { usePostgres } from '../support/postgres.js';
import { raceForBudget } from './budget-race.js';

const postgres = usePostgres();

it('holds a budget between two replicas on PostgreSQL', async () => {
  const replicas = await raceForBudget({ BRIDGE_STORE: await postgres.newDatabase(), BRIDGE_TOKEN: 't'.repeat(32) });
  await Promise.all(replicas.map((proxy) => proxy.stop()));
});
