import { describe, expect, it } from '@jest/globals';
import { CONTRACTS } from '../../fixtures/simulator/index.js';
import { contractOf } from './cases.js';
import { connectedLibrary, decisionApi, intuticRoutes } from './drivers/agents.js';
import { gateway } from './drivers/gateway.js';
import { connectedHook, httpHook, localHook } from './drivers/hook.js';
import { library } from './drivers/library.js';
import { mcpGateway } from './drivers/mcp.js';
import { proxy } from './drivers/proxy.js';
import { replay } from './drivers/replay.js';
import { watcher } from './drivers/watcher.js';

const WAITS = 'answer while a hold is open';
const DRIVERS = [
  ...CONTRACTS.map(gateway),
  ...CONTRACTS.map(watcher),
  proxy,
  mcpGateway,
  library,
  decisionApi,
  connectedLibrary,
  intuticRoutes,
  connectedHook,
  httpHook,
  localHook,
  replay,
];

it('excuses each adapter from these things, and from nothing else', () => {
  expect(Object.fromEntries(DRIVERS.map(({ name, cannot }) => [name, Object.keys(cannot)]))).toEqual({
    'the gateway under new-turn': [WAITS, 'run a long number'],
    'the gateway under same-turn': [WAITS, 'run a long number'],
    'the watcher under new-turn': [WAITS, 'run a long number'],
    'the watcher under same-turn': [WAITS, 'run a long number'],
    'the model proxy': ['run part of a step'],
    'the MCP gateway': [],
    'the library': [WAITS, 'halt', "pass on a person's reason"],
    'the decision API': [],
    'the connected library': [],
    "Intutic's routes": ['wait for a hold', 'report a result'],
    'the connected hook': [],
    'the HTTP hook': [],
    'the hook with local rules': ['wait for a hold'],
    replay: ['end a hold', WAITS, 'halt', 'run a long number', "pass on a person's reason"],
  });
});

for (const driver of DRIVERS) describe(driver.name, () => contractOf(driver));
