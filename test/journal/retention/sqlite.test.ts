import { describe } from '@jest/globals';
import { sqlite } from '../store/support.js';
import { archiveCases } from './archive-cases.js';
import { eraseCases } from './erase-cases.js';

const kind = sqlite();

describe('erase', () => eraseCases(kind));
describe('archive', () => archiveCases(kind));
