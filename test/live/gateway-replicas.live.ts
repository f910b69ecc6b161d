import { describe } from '@jest/globals';
import { usePostgres } from '../support/postgres.js';
import { casesOfReplicas } from './gateway-replica-cases.js';
import { realTarget, useTarget } from './targets.js';

describe('gateways to a real server', () => casesOfReplicas(useTarget(realTarget), usePostgres()));
