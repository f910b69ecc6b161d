import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { describe } from '@jest/globals';
import { casesOfSdk } from './gateway-sdk-cases.js';
import { requiredEnv } from './inputs.js';
import { realTarget, useTarget } from './targets.js';

const folder = requiredEnv('TRUEFORGE_SDK_DIR', 'the folder of the package @truefoundry/trueforge-sdk, built');
const { TrueForge } = createRequire(import.meta.url)(resolve(folder));

describe("TrueForge's SDK through the gateway", () => {
  casesOfSdk(useTarget(realTarget), (baseUrl) => new TrueForge({ baseUrl, timeoutInSeconds: 600 }), 100);
});
