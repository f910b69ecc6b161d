import { readdirSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { cli, eventually, scratch, startCli } from '../support/cli.js';

it("shows real verdicts and a journal that verifies, untouched by the user's own settings", async () => {
  const cwd = scratch({ '.intutic/sops/all.md': '---\ntitle: BLOCK:.*:Nothing may run.\n---\n' });
  const TMPDIR = scratch();
  const { code, stdout, stderr } = await cli(['demo'], {
    cwd,
    env: { TMPDIR, BRIDGE_STORE: 'mine.db', TRUEFORGE_BASE_URL: 'http://127.0.0.1:9', TRUEFORGE_SESSION_IDS: 'other' },
  });

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout.match(/(?<=^ {3})(ALLOW|BLOCK|ran) .*/gm)).toEqual([
    'ALLOW  du -sh /var/log/app',
    'BLOCK  cd /var/log && sudo rm -fr app',
    'ALLOW  rm /var/log/app/debug.log.1',
    'BLOCK  git -C /srv/app push origin main',
    'ran    du -sh /var/log/app',
    'ran    rm /var/log/app/debug.log.1',
  ]);
  expect(stdout).toContain('Judged by the gateway. The client saw 1 answer and 0 requests for approval.');
  expect(stdout).toMatch(/told +\[Intutic Governance\] BLOCKED: .*Recursive delete is blocked/);
  expect(stdout).toMatch(/simulated[^]*The journal verifies[^]*Entry \d+ was altered[^]*TRUEFORGE_BASE_URL=/);
  expect([readdirSync(cwd), readdirSync(TMPDIR)]).toEqual([['.intutic'], []]);
});

it('leaves nothing behind when it is interrupted', async () => {
  const TMPDIR = scratch();
  const demo = startCli(['demo'], { env: { TMPDIR } });
  await eventually(() => expect(demo.stdout).toContain('ALLOW'));
  demo.child.kill('SIGINT');
  expect(await demo.exited).toBe(130);
  expect(readdirSync(TMPDIR)).toEqual([]);
});
