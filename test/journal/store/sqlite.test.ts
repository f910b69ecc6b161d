import { describe } from '@jest/globals';
import { storeCases } from './cases.js';
import { searchCases } from './search-cases.js';
import { sqlite } from './support.js';
import { transferCases } from './transfer-cases.js';

const kind = sqlite();

storeCases(kind);
describe('searching', () => searchCases(kind));
describe('export and import', () => transferCases(kind));
