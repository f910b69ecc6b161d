import quick, { SLOW } from './jest.config.js';

export default { ...quick, testMatch: SLOW };
