import { usePostgres } from '../support/postgres.js';
import { reportCases } from './report-cases.js';

const postgres = usePostgres();
reportCases(() => postgres.newDatabase());
