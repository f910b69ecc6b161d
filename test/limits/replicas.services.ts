import { it } from '@jest/globals';
import { usePostgres } from '../support/postgres.js';
import { raceForLimit } from './race.js';

const postgres = usePostgres();

it('holds a limit among replicas on PostgreSQL', async () =>
  raceForLimit({ BRIDGE_STORE: await postgres.newDatabase(), BRIDGE_TOKEN: 't'.repeat(32) }));
