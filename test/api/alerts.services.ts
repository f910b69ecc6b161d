import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { parse } from 'yaml';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { ROOT } from '../support/cli.js';
import { governed, reaches } from '../support/world.js';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const { rules } = parse(read('deploy/alerts.yaml')).groups[0];

function promtool(args, input) {
  const { error, status, stdout, stderr } = spawnSync('promtool', args, { cwd: ROOT, input, encoding: 'utf8' });
  expect({ error, status, said: stdout + stderr }).toEqual({
    status: 0,
    said: expect.not.stringMatching(/FAILED|error/),
  });
}

it('has alert rules that are valid, fire on each fault and spare a standby', () => {
  promtool(['check', 'rules', '--lint-fatal', 'deploy/alerts.yaml']);
  promtool(['test', 'rules', 'deploy/alerts.test.yaml']);
  for (const { alert } of rules) {
    expect(read('deploy/alerts.test.yaml')).toContain(`alertname="${alert}"`);
    expect(read('docs/monitoring.md')).toContain(`\`${alert}\``);
  }
});

it('serves metrics that promtool accepts and the docs list, among them all that the alerts read', async () => {
  const { simulator, daemon } = await governed('new-turn', { env: { BRIDGE_WEBHOOK_URL: 'http://127.0.0.1:9' } });
  await reaches(simulator.run(oneByOne(shell('ls'))), 'done');
  const metrics = await (await daemon.get('/metrics')).text();
  promtool(['check', 'metrics'], metrics);

  const served = metrics.match(/(?<=^# TYPE )bridge_\w+/gm);
  const used = rules.flatMap(({ expr }) => expr.match(/bridge_\w+/g) ?? []).map((name) => name.replace(/_bucket$/, ''));
  expect(used.filter((name) => !served.includes(name))).toEqual([]);
  expect(served.filter((name) => !read('docs/monitoring.md').includes(`\`${name}\``))).toEqual([]);
});
