import { variable } from './environment.js';

/** The token that the API asks for. */
export const serviceToken = (): string | undefined => variable('BRIDGE_TOKEN');
