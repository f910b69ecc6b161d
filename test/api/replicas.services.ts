import { expect, it } from '@jest/globals';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { cli, eventually } from '../support/cli.js';
import { usePostgres } from '../support/postgres.js';
import { governed, reaches } from '../support/world.js';
import { readStream, showsMetrics } from './support.js';

const postgres = usePostgres();

it("streams the leader's verdicts from a standby, which is ready and counts none of them", async () => {
  const env = { BRIDGE_STORE: await postgres.newDatabase(), BRIDGE_TOKEN: 'not-a-real-token-4711' };
  const { simulator, daemon: leader } = await governed('new-turn', { env });
  const standby = await leader.restart();
  const first = await readStream(leader);
  await reaches(simulator.run(oneByOne(shell('ls'), shell('df'))), 'done');
  await eventually(() => expect(first.events).toHaveLength(2));

  const resumed = await readStream(standby, `?after=${first.ids()[0]}`);
  await reaches(simulator.run(oneByOne(shell('pwd'))), 'done');
  await eventually(() => expect(resumed.events.map(({ input }) => input.command)).toEqual(['df', 'pwd']));
  await showsMetrics(leader, { bridge_leader: 1, 'bridge_verdicts_total{decision="allow"}': 3 });
  await showsMetrics(standby, { bridge_leader: 0, bridge_ready: 1, 'bridge_verdicts_total{decision="allow"}': 0 });
});

it('does not start on PostgreSQL without a token', async () => {
  const env = {
    BRIDGE_STORE: await postgres.newDatabase(),
    TRUEFORGE_BASE_URL: 'http://127.0.0.1:9',
    BRIDGE_PORT: '0',
  };
  expect(await cli(['run', '--local'], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^BRIDGE_TOKEN is required/),
  });
});
