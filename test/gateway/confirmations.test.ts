import { describe, expect, it } from '@jest/globals';
import { CONTRACTS, furnish } from '../../fixtures/simulator/index.js';
import { TrueForge } from '../../src/adapters/trueforge/api/client.js';
import { asksUser } from '../../src/adapters/trueforge/selectors.js';
import { Confirmations } from '../../src/adapters/trueforge/session/confirmations.js';
import { simulate } from '../support/world.js';

const DEFAULTS = ['@write', '@destructive', '@all'];

it.each([
  [['@all'], { destructiveHint: true }, false],
  [[], { destructiveHint: true }, false],
  [['refund', '@all'], undefined, true],
  [['Refund', 'ref*', 'constructor'], undefined, false],
  [DEFAULTS, undefined, false],
  [DEFAULTS, {}, false],
  [DEFAULTS, { readOnlyHint: true }, false],
  [DEFAULTS, { readOnlyHint: false }, true],
  [['@write'], { readOnlyHint: false, destructiveHint: true }, false],
  [['@destructive'], { readOnlyHint: true, destructiveHint: true }, true],
  [['@destructive'], { readOnlyHint: false }, false],
])(
  'with the selectors %j and the annotations %j, whether refund asks the user is %s',
  (selectors, annotations, asks) => {
    expect(asksUser(selectors, 'refund', annotations)).toBe(asks);
  },
);

describe.each(CONTRACTS)('the lookup on a %s server', (contract) => {
  async function setUp() {
    const simulator = await simulate(contract);
    furnish(simulator);
    const trueforge = new TrueForge({ baseUrl: simulator.url });
    const confirmations = new Confirmations();
    /** The answer, and how many requests it took. */
    async function ask(require_approval_for_tools, tool, server = 'billing') {
      const before = simulator.count();
      const servers = [{ name: 'billing', require_approval_for_tools }];
      return [await confirmations.asksUser(trueforge, servers, server, tool), simulator.count() - before];
    }
    return { simulator, confirmations, ask };
  }

  it("reads a server's annotations once, until it is told to forget them", async () => {
    const { simulator, confirmations, ask } = await setUp();
    expect(await Promise.all([ask(DEFAULTS, 'refund'), ask(DEFAULTS, 'find_customer')])).toEqual([
      [true, 1],
      [false, 1],
    ]);
    expect(await ask(DEFAULTS, 'close_account')).toEqual([false, 0]);
    simulator.setup.mcpServers.set('billing', { find_customer: { readOnlyHint: false } });
    confirmations.forget();
    expect(await ask(DEFAULTS, 'find_customer')).toEqual([true, 1]);
  });

  it('lists no tools when the selectors are only @all and names', async () => {
    const { ask } = await setUp();
    const selectors = ['close_account', '@all'];
    expect([await ask(selectors, 'refund'), await ask(selectors, 'close_account')]).toEqual([
      [false, 0],
      [true, 0],
    ]);
  });

  it('asks when in doubt, and does not remember a failure', async () => {
    const { simulator, ask } = await setUp();
    simulator.inject({ route: 'GET /mcp-servers/{id}/tools', drop: true });
    expect(await ask(undefined, 'find_customer')).toEqual([true, 1]);
    expect(await ask(undefined, 'find_customer')).toEqual([false, 1]);
    expect([await ask(undefined, 'unheard_of'), await ask(undefined, 'read_file', 'ops')]).toEqual([
      [true, 0],
      [true, 0],
    ]);
  });
});
