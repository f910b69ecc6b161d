import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { showsMetrics } from '../api/support.js';
import { eventually, jsonLines } from '../support/cli.js';
import { RULES, startDaemon } from '../support/daemon.js';
import { governed, logsVerdicts } from '../support/world.js';

const recorded = async (daemon, kind) =>
  jsonLines((await daemon.cli('log', '--all', '--json')).stdout).filter(({ event }) => event === kind);

it("journals each rule set once, so that a verdict's hash leads to its text after an edit and an archive", async () => {
  const withSecret = '---\npacks: git\n---\nThe replica is at postgres://app:hunter2hunter2@db/shop.\u001b[2J\n';
  const { simulator, daemon } = await governed('new-turn', { rules: { ...RULES, 'git.md': withSecret } });
  simulator.run(oneByOne(shell('rm -rf /srv')));
  await logsVerdicts(daemon, [{ decision: 'deny' }]);
  const [{ policy_hash }] = daemon.verdicts();

  for (const [text, changes] of [
    ['---\ndeny_tools: other\n---\n', 2],
    [RULES['no-rm.md'], 3],
  ]) {
    writeFileSync(join(daemon.sops, 'no-rm.md'), text);
    await eventually(async () => expect(await recorded(daemon, 'rules_changed')).toHaveLength(changes));
  }
  await daemon.stop();
  expect(await daemon.cli('archive', '--before', new Date().toISOString(), 'old.jsonl')).toMatchObject({ code: 0 });
  const next = await daemon.restart();

  const { body } = await next.api(`/rules/${policy_hash}`);
  expect(body.files).toContainEqual({ name: 'no-rm.md', text: RULES['no-rm.md'] });
  expect(new Set(body.other_rules.map(({ from }) => from))).toEqual(new Set(['pack git', 'baseline']));
  expect((await next.api('/rules/constructor')).status).toBe(404);
  expect(await recorded(next, 'rule_set')).toHaveLength(2);

  const { stdout } = await next.cli('policy', 'show', policy_hash.slice(0, 12));
  expect(stdout).toContain(`==> no-rm.md <==\n${RULES['no-rm.md']}`);
  expect(['hunter2', '\u001b'].filter((text) => stdout.includes(text))).toEqual([]);
  expect(await next.cli('policy', 'show', 'xyz')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/no rule set/),
  });
});

it('shows which replica has other rules, for as long as it has them', async () => {
  const env = { BRIDGE_PROXY_PORT: '0' };
  const first = await startDaemon(undefined, { command: 'proxy', env });
  await eventually(async () => expect(await recorded(first, 'rules_changed')).toHaveLength(1));
  const { 'no-rm.md': missing, ...laxer } = RULES;
  const second = await startDaemon(undefined, { command: 'proxy', env, cwd: first.cwd, rules: laxer });
  await showsMetrics(second, { bridge_rules_differ: 1 });
  await showsMetrics(first, { bridge_rules_differ: 0 });

  writeFileSync(join(second.sops, 'no-rm.md'), missing);
  await showsMetrics(second, { bridge_rules_differ: 0 });
});
