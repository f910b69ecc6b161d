import { openJournal } from '../../src/journal/store/open.js';
import { usePostgres } from '../support/postgres.js';
import { storeCases } from './store-cases.js';

const postgres = usePostgres();

storeCases(async () => openJournal(await postgres.newDatabase(), { create: true }), 6);
