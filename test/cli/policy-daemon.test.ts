import { renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { oneByOne, shell, startSimulator } from '../../fixtures/simulator/index.js';
import { eventually, jsonLines, scratch } from '../support/cli.js';
import { RULES, startDaemon } from '../support/daemon.js';

let simulator;
beforeAll(async () => (simulator = await startSimulator({ contract: 'new-turn' })));
afterAll(() => simulator.stop());

async function run(daemon, ...calls) {
  const before = daemon.verdicts().length;
  const session = simulator.run(oneByOne(...calls));
  await session.until('done');
  await eventually(() => expect(daemon.verdicts()).toHaveLength(before + calls.length));
  return {
    ran: session.executions.map(({ tool, input }) => input.command ?? tool),
    verdicts: daemon.verdicts().slice(before),
  };
}

const reloaded = (daemon) => eventually(() => expect(daemon.logs('rules_loaded')).toHaveLength(2));

it.each(['no-rm.md', 'new.md'])('names a broken pattern saved as %s, and lets nothing slip by', async (file) => {
  const daemon = await startDaemon(simulator.url);
  writeFileSync(join(daemon.sops, file), '---\ntitle: BLOCK:^shell$ WHERE (rm:No deleting.\n---\n');
  await reloaded(daemon);
  // No call has been made yet, so it did not take one to bring the fault out.
  expect(daemon.logs('problem')).toMatchObject([
    { level: 'error', msg: expect.stringMatching(new RegExp(`${file}:2: .*"\\(rm" is not a regex`)) },
  ]);

  const { ran, verdicts } = await run(daemon, shell('rm notes.txt'), { tool: 'wipe_disk' }, { tool: 'read_file' });
  expect(ran).toEqual(['read_file']);
  expect(verdicts).toMatchObject([
    { decision: 'deny', reason: expect.stringContaining('broken') },
    { decision: 'deny', rule_id: 'no-wipe' },
    { decision: 'allow' },
  ]);
  expect(await daemon.cli('policy', 'check', daemon.sops)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`${file}:2: error:`),
  });
});

it('follows the swap of a ConfigMap, and records which rule set made each verdict', async () => {
  const sops = scratch({
    '..v1/rule.md': '---\ndeny_commands: git push\n---\n',
    '..v2/rule.md': '---\ndeny_commands: git pull\n---\n',
  });
  symlinkSync('..v1', join(sops, '..data'));
  symlinkSync('..data/rule.md', join(sops, 'rule.md'));
  const daemon = await startDaemon(simulator.url, { sops });

  async function expectOnly(allowed) {
    const { ran, verdicts } = await run(daemon, shell('git push'), shell('git pull'));
    const [{ policy_hash }] = jsonLines((await daemon.cli('policy', 'check', sops, '--json')).stdout);
    expect(ran).toEqual([allowed]);
    expect(verdicts).toMatchObject([{ policy_hash }, { policy_hash }]);
    return policy_hash;
  }

  const first = await expectOnly('git pull');
  symlinkSync('..v2', join(sops, '..data_tmp'));
  renameSync(join(sops, '..data_tmp'), join(sops, '..data'));
  await reloaded(daemon);
  expect(await expectOnly('git push')).not.toBe(first);
});

it('records what a shadow rule would do, changes nothing, and agrees with a backtest of it', async () => {
  const rules = { ...RULES, 'budget.md': '---\nmode: shadow\nmax_calls: shell <= 1\n---\n' };
  const daemon = await startDaemon(simulator.url, { rules });
  const { ran, verdicts } = await run(daemon, shell('rm -rf logs'), shell('df'), shell('du'));
  expect(ran).toEqual(['df', 'du']);
  expect(verdicts.map(({ decision, shadow }) => [decision, shadow?.[0].rule_id])).toEqual([
    ['deny', undefined],
    ['allow', undefined],
    ['allow', 'budget.max_calls'],
  ]);

  const backtest = async (...args) =>
    jsonLines((await daemon.cli('policy', 'backtest', '--sops', daemon.sops, '--json', ...args)).stdout);
  expect(await backtest()).toMatchObject([{ verdicts: 3, changed: 0, not_enforced: ['budget'] }]);
  expect(await backtest('--enforce', 'budget')).toMatchObject([
    { input: { command: 'du' }, from: 'allow', to: 'deny', rule: 'budget.max_calls' },
    { changed: 1 },
  ]);
});
