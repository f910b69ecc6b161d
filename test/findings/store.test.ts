import { join } from 'node:path';
import { openJournal } from '../../src/journal/store/open.js';
import { scratch } from '../support/cli.js';
import { storeCases } from './store-cases.js';

storeCases(() => openJournal(join(scratch(), 'bridge.db'), { create: true }), 20);
